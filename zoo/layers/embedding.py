"""Tokens as vectors, and vectors as scores for tokens."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.errors import require
from datamodules.text.vocabulary import UNK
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


class WordEmbedding(TokenEmbedding):
    """In training, it reads a share of the tokens as `<unk>`, so that the network learns to do without a word."""

    def __init__(self, vocab_size: int, width: int, dropout: float = 0.0) -> None:
        require(0 <= dropout < 1, f"word_dropout is a share from 0 to below 1, not {dropout}.")
        super().__init__(vocab_size, width)
        self.dropout = dropout

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=0.1 * self.embedding_dim**-0.5)  # a rare word keeps much of its first vector

    def forward(self, tokens: Tensor) -> Tensor:
        if self.training and self.dropout:
            tokens = tokens.masked_fill(torch.rand(tokens.shape, device=tokens.device) < self.dropout, UNK)
        return super().forward(tokens)
