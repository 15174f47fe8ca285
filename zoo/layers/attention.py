"""Attention: each query takes a mean of the values, weighted by how well it matches their keys.

Every layer's `weights` takes what `forward` takes, and gives the weights that the fused kernel never stores. A query
that may look nowhere gets zeros.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from datamodules.errors import require
from zoo.layers.dense import Dense
from zoo.layers.dot_product import Cache, attention_by_name, masked_softmax


class AdditiveAttention(nn.Module):
    """Scores `w·tanh(W_q q + W_k k)`, for queries and keys of any widths (Bahdanau, Cho and Bengio 2014).

    Keys stay the same from step to step, so pass them through `self.key` once, and give `forward` the result.
    """

    def __init__(self, query_width: int, key_width: int, hidden: int) -> None:
        super().__init__()
        self.query = Dense(query_width, hidden, bias=False)
        self.key = Dense(key_width, hidden, bias=False)
        self.score = nn.Parameter(torch.randn(hidden) / hidden**0.5)

    def weights(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
        """`(B, T, S)`."""
        return masked_softmax((self.query(queries)[:, :, None] + keys[:, None]).tanh_() @ self.score, mask)

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
        return self.weights(queries, keys, values, mask) @ values  # (B, T, D)


class _Heads(nn.Module):
    """Dot-product attention in several subspaces, joined by an output projection."""

    output: nn.Module

    def __init__(
        self, width: int, heads: int, dropout: float, causal: bool = False, kind: str = "full", window: int = 0
    ) -> None:
        super().__init__()
        require(heads >= 1 and width % heads == 0, f"A width of {width} cannot be divided among {heads} heads.")
        self.heads, self.head_width = heads, width // heads
        self.attend = attention_by_name(kind, window, dropout, causal)

    def _split(self, x: Tensor) -> tuple[Tensor, ...]:
        return x.unflatten(2, (-1, self.heads, self.head_width)).transpose(1, 3).unbind(2)  # each (B, heads, T, d)

    def _join(self, x: Tensor) -> Tensor:
        return self.output(x.transpose(1, 2).flatten(2))  # (B, T, D)

    @staticmethod
    def _per_head(mask: Tensor | None) -> Tensor | None:
        return None if mask is None else mask[:, None, None] if mask.ndim == 2 else mask[:, None]


class MultiHeadAttention(_Heads):
    """Self-attention over `(B, T, D)`.

    A mask is `(B, S)` for padding, or `(B, T, S)`. A `cache` is a list, empty at first, in which the keys and values
    of earlier calls are kept, so that a sequence can be given a part at a time. `kind` is full; truncated to `window`
    positions on either side; or linear.
    """

    def __init__(
        self, width: int, heads: int, dropout: float = 0.0, causal: bool = False, kind: str = "full", window: int = 16
    ) -> None:
        super().__init__(width, heads, dropout, causal, kind, window)
        self.qkv = Dense(width, 3 * width)
        self.output = Dense(width, width)

    def weights(self, x: Tensor, mask: Tensor | None = None, cache: Cache = None) -> Tensor:
        """`(B, heads, T, S)`."""
        q, k, v = self._split(self.qkv(x))
        return self.attend.weights(q, k, v, self._per_head(mask), cache)

    def forward(self, x: Tensor, mask: Tensor | None = None, cache: Cache = None) -> Tensor:
        return self._join(self.attend(*self._split(self.qkv(x)), self._per_head(mask), cache))


class CrossAttention(_Heads):
    """Attention from `(B, T, D)` to a `(B, S, D)` memory, or to what `remember` made of it once for many steps.

    `x` may have n rows for each of the memory's, as the hypotheses of a beam do.
    """

    def __init__(self, width: int, heads: int, dropout: float = 0.0) -> None:
        super().__init__(width, heads, dropout)
        self.query = Dense(width, width)
        self.key_value = Dense(width, 2 * width)
        self.output = Dense(width, width)

    def remember(self, memory: Tensor) -> tuple[Tensor, ...]:
        """A memory's keys and values."""
        return self._split(self.key_value(memory))

    def _project(self, x: Tensor, memory: Tensor | Sequence[Tensor]) -> tuple[Tensor, ...]:
        k, v = self.remember(memory) if isinstance(memory, Tensor) else memory
        return *self._split(self.query(x).view(len(k), -1, x.shape[2])), k, v

    def weights(self, x: Tensor, memory: Tensor | Sequence[Tensor], mask: Tensor | None = None) -> Tensor:
        """`(B, heads, T, S)`."""
        q, k, v = self._project(x, memory)
        return self.attend.weights(q, k, v, self._per_head(mask))

    def forward(self, x: Tensor, memory: Tensor | Sequence[Tensor], mask: Tensor | None = None) -> Tensor:
        return self._join(self.attend(*self._project(x, memory), self._per_head(mask))).view(x.shape)


@contextmanager
def watching(layer: Any) -> Iterator[list[Tensor]]:
    """Collects the weights of every call that is made to an attention layer."""
    seen: list[Tensor] = []
    with layer.register_forward_pre_hook(lambda _, args, kw: seen.append(layer.weights(*args, **kw)), with_kwargs=True):
        yield seen
