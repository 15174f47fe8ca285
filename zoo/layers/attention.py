"""Attention: each position takes a weighted mean of all positions' values (Vaswani et al. 2017)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.errors import require
from zoo.layers.dense import Dense


class MultiHeadAttention(nn.Module):
    """Self-attention over `(B, T, D)` in `heads` subspaces, with an output projection."""

    def __init__(self, width: int, heads: int, dropout: float = 0.0) -> None:
        super().__init__()
        require(heads >= 1 and width % heads == 0, f"A width of {width} cannot be divided among {heads} heads.")
        self.heads, self.dropout = heads, dropout
        self.qkv = Dense(width, 3 * width)
        self.output = Dense(width, width)

    def _project(self, x: Tensor) -> tuple[Tensor, ...]:
        return self.qkv(x).unflatten(2, (3, self.heads, -1)).transpose(1, 3).unbind(2)  # each (B, heads, T, D / heads)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self._project(x)
        if q.is_cpu and q.dtype == torch.bfloat16 and q.requires_grad:  # the fused backward is ten times slower there
            mixed = F.dropout(_weights(q, k), self.dropout, self.training) @ v
        else:
            mixed = F.scaled_dot_product_attention(q, k, v, dropout_p=self.dropout * self.training)
        return self.output(mixed.transpose(1, 2).flatten(2))  # (B, T, D)

    def weights(self, x: Tensor) -> Tensor:
        """`(B, heads, queries, keys)`: the `softmax(q kᵀ / √d)` that the fused kernel never stores."""
        return _weights(*self._project(x)[:2])


def _weights(q: Tensor, k: Tensor) -> Tensor:
    return (q / q.shape[-1] ** 0.5 @ k.mT).softmax(-1)
