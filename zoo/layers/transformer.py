"""The Transformer's block, and a stack of them over tokens."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from datamodules.errors import choose, require
from zoo.layers.attention import CrossAttention, MultiHeadAttention
from zoo.layers.blocks import ACTIVATIONS
from zoo.layers.dense import Dense
from zoo.layers.dropout import Dropout


class TransformerBlock(nn.Module):
    """Attention, then two dense layers, over `(B, T, D)`. Each has a shortcut around it and a LayerNorm.

    Args:
        width: D.
        heads: Of attention.
        hidden: The width between the dense layers.
        dropout: The share of each part's output that is dropped in training.
        eps: LayerNorm's.
        activation: Between the dense layers.
        norm: pre, before each part; or post, after each sum, as in the paper.
        causal: No position sees a later one.
        cross: Also attend to a memory, as a decoder does to its encoder's output.
        attention: The kind of self-attention: full, truncated or linear.
        window: The positions on either side that truncated attention sees.
    """

    def __init__(
        self,
        width: int,
        heads: int,
        hidden: int,
        dropout: float = 0.0,
        eps: float = 1e-5,
        activation: str = "gelu",
        norm: str = "pre",
        causal: bool = False,
        cross: bool = False,
        attention: str = "full",
        window: int = 16,
    ) -> None:
        super().__init__()
        self.pre_norm = choose("place for LayerNorm", norm, {"pre": True, "post": False})
        self.attention_norm = nn.LayerNorm(width, eps)
        self.attention = MultiHeadAttention(width, heads, causal=causal, kind=attention, window=window)
        if cross:
            self.cross_attention_norm = nn.LayerNorm(width, eps)
            self.cross_attention = CrossAttention(width, heads)
        self.feed_forward_norm = nn.LayerNorm(width, eps)
        between = choose("activation", activation, ACTIVATIONS)()
        self.feed_forward = nn.Sequential(Dense(width, hidden), between, Dense(hidden, width))
        self.dropout = Dropout(dropout)

    def _add(self, norm: nn.Module, part: Callable[..., Tensor], x: Tensor, *args: Any) -> Tensor:
        return x + self.dropout(part(norm(x), *args)) if self.pre_norm else norm(x + self.dropout(part(x, *args)))

    def forward(
        self,
        x: Tensor,
        mask: Tensor | None = None,
        cache: list[Tensor] | None = None,
        memory: Tensor | Sequence[Tensor] | None = None,
        memory_mask: Tensor | None = None,
        wanted: Any = None,
    ) -> Tensor:
        """With `wanted`, an index into `(B, T)`, only those positions are finished."""
        x = self._add(self.attention_norm, self.attention, x, mask, cache)
        if memory is not None:
            x = self._add(self.cross_attention_norm, self.cross_attention, x, memory, memory_mask)
        return self._add(self.feed_forward_norm, self.feed_forward, x if wanted is None else x[wanted])


class TransformerStack(nn.Module):
    """Embedded tokens, plus their positions, through `layers` blocks with these options."""

    def __init__(self, embedding: nn.Module, positions: nn.Module, width: int, layers: int, **block: Any) -> None:
        super().__init__()
        require(layers >= 1, f"layers must be at least 1, not {layers}.")
        self.embedding, self.positions, self.dropout = embedding, positions, Dropout(block.get("dropout", 0.0))
        self.blocks: Any = nn.ModuleList(TransformerBlock(width, **block) for _ in range(layers))
        self.norm = nn.LayerNorm(width) if self.blocks[0].pre_norm else nn.Identity()

    def remember(self, encoded: Tensor) -> list[Tensor]:
        """Each block's keys and values for an encoder's output."""
        return [part for block in self.blocks for part in block.cross_attention.remember(encoded)]

    def forward(
        self,
        tokens: Tensor,
        mask: Tensor | None = None,
        cache: Sequence[Tensor] = (),
        memory: Sequence[Tensor] = (),
        memory_mask: Tensor | None = None,
    ) -> tuple[Tensor, list[Tensor]]:
        """`(B, T, D)` features of tokens that follow those in the cache, and the cache with them in it.

        The cache is the tokens so far, then two tensors for each block.
        """
        earlier, *kept = cache or [tokens[:, :0]]
        x = self.dropout(self.positions(self.embedding(tokens), start=earlier.shape[1]))
        caches = [kept[2 * i : 2 * i + 2] for i in range(len(self.blocks))]
        for i, block in enumerate(self.blocks):
            x = block(x, mask, caches[i], memory[2 * i : 2 * i + 2] or None, memory_mask)
        return self.norm(x), [torch.cat([earlier, tokens], 1), *chain(*caches)]
