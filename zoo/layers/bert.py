"""BERT's encoder, which its three models share."""

from typing import Any

import torch
from torch import Tensor, nn

from datamodules.errors import require
from zoo.layers.dense import Dense
from zoo.layers.dropout import Dropout
from zoo.layers.positions import LearnedPositions
from zoo.layers.transformer import TransformerBlock

EPS = 1e-12


class BertEncoder(nn.Module):
    """From `(B, T)` tokens to `(B, T, D)`: the sum of three embeddings through post-norm Transformer blocks.

    Unlike the paper's, it drops no attention weights in training, which lets a CPU use the fused kernel.
    """

    def __init__(
        self, vocab_size: int, max_length: int, width: int, heads: int, hidden: int, layers: int, dropout: float
    ) -> None:
        super().__init__()
        require(min(width, hidden, layers) >= 1, "width, hidden and layers must be at least 1.")
        self.tokens = nn.Embedding(vocab_size, width)
        self.segments = nn.Embedding(2, width)
        self.positions = LearnedPositions(max_length, width)
        self.norm, self.dropout = nn.LayerNorm(width, EPS), Dropout(dropout)
        block = (width, heads, hidden, dropout, EPS)
        self.blocks: Any = nn.ModuleList(TransformerBlock(*block, norm="post") for _ in range(layers))
        self.apply(_initialize)

    def forward(
        self, tokens: Tensor, mask: Tensor | None = None, segments: Tensor | None = None, wanted: Any = None
    ) -> Tensor:
        """With `wanted`, an index into `(B, T)`, only those positions go through the last dense layers."""
        x = self.tokens(tokens) + (self.segments.weight[0] if segments is None else self.segments(segments))
        x = self.dropout(self.norm(self.positions(x)))
        for block in self.blocks[:-1]:
            x = block(x, mask)
        return self.blocks[-1](x, mask, wanted=wanted)


def pooler(width: int) -> nn.Module:
    """What `[CLS]`'s features pass before they are classified."""
    return nn.Sequential(Dense(width, width), nn.Tanh()).apply(_initialize)


@torch.no_grad()
def _initialize(module: nn.Module) -> None:
    if isinstance(module, nn.Linear | nn.Embedding):
        module.weight.normal_(std=0.02)
    if isinstance(module, nn.Linear):
        module.bias.zero_()
