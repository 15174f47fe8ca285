"""Tokens and their positions as vectors, and vectors as scores for tokens."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.errors import choose, require
from zoo.layers.dense import Dense


class TokenEmbedding(nn.Embedding):
    """A table of small weights, read out times √D, so that it can serve as the output layer too."""

    def reset_parameters(self) -> None:
        require(self.embedding_dim >= 1, "An embedding's width must be at least 1.")
        nn.init.normal_(self.weight, std=self.embedding_dim**-0.5)

    def forward(self, tokens: Tensor) -> Tensor:
        return super().forward(tokens) * self.embedding_dim**0.5


class OneHot(nn.Module):
    """Tokens as unit vectors, with nothing to learn."""

    def __init__(self, vocab_size: int) -> None:
        super().__init__()
        self.num_embeddings = self.embedding_dim = vocab_size

    def forward(self, tokens: Tensor) -> Tensor:
        return F.one_hot(tokens, self.num_embeddings).float()


def token_head(width: int, embedding: TokenEmbedding | OneHot, tied: bool) -> nn.Module:
    """From features to a logit for each token. A tied head is the embedding, after a projection if widths differ."""
    if not tied:
        return Dense(width, embedding.num_embeddings)
    require(isinstance(embedding, TokenEmbedding), "Tied weights need an embedding.\nGive --model.embedding a width.")
    head = Dense(embedding.embedding_dim, embedding.num_embeddings)
    head.weight = embedding.weight  # type: ignore[assignment]
    return head if width == head.in_features else nn.Sequential(Dense(width, head.in_features), head)


class SinusoidalPositions(nn.Module):
    """Adds `sin(i / 10000^(2j/D))` to column 2j at position i, and the cosine to column 2j + 1."""

    def forward(self, x: Tensor, start: int = 0) -> Tensor:
        _, T, D = x.shape
        rates = 10000.0 ** (-torch.arange(0, D, 2, device=x.device) / D)
        angles = torch.arange(start, start + T, device=x.device)[:, None] * rates  # (T, D / 2)
        return x + torch.stack([angles.sin(), angles.cos()], 2).flatten(1)[:, :D].to(x.dtype)


class LearnedPositions(nn.Embedding):
    """Adds a trained vector for each position. It takes the number of positions, and D."""

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=0.5)

    def forward(self, x: Tensor, start: int = 0) -> Tensor:
        end = start + x.shape[1]
        require(end <= self.num_embeddings, f"Only {self.num_embeddings} positions were learned, and {end} are needed.")
        return x + self.weight[start:end]


def positions_by_name(name: str, length: int, width: int) -> nn.Module:
    """sinusoidal, or learned for up to `length` tokens."""
    learned = choose("kind of positions", name, {"sinusoidal": False, "learned": True})
    return LearnedPositions(length, width) if learned else SinusoidalPositions()
