"""The Transformer's decoder alone, as a language model (Radford et al. 2018, "Improving language understanding")."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from datamodules.errors import require
from zoo.layers import TokenEmbedding
from zoo.layers.attention import watching
from zoo.layers.embedding import token_head
from zoo.layers.positions import positions_by_name
from zoo.layers.transformer import TransformerStack
from zoo.tasks import LanguageModel


class SlidingDecoder(nn.Module):
    """Reads text of any length. The state is the stack's cache, which begins with the tokens in the window.

    It has learned only `context` positions, so a full window starts again with its later half.
    """

    def __init__(self, stack: TransformerStack, head: nn.Module, context: int) -> None:
        super().__init__()
        self.stack, self.head, self.context = stack, head, context

    def forward(self, tokens: Tensor, state: Sequence[Tensor] = ()) -> tuple[Tensor, list[Tensor]]:
        cache, parts = list(state) or [tokens[:, :0]], []
        while tokens.shape[1]:
            if cache[0].shape[1] == self.context:
                _, cache = self.stack(cache[0][:, self.context // 2 :])
            new, tokens = tokens.tensor_split([self.context - cache[0].shape[1]], 1)
            features, cache = self.stack(new, cache=cache)
            parts.append(features)
        return torch.cat(parts, 1), cache


class TransformerLM(LanguageModel):
    """A language model of causal self-attention blocks.

    Args:
        width: Of embeddings and features.
        heads: Of attention.
        hidden: The width within each block's dense layers; by default four times `width`.
        layers: The number of blocks.
        dropout: The share of the embeddings and of each part's output that is dropped in training.
        norm: pre, or post as in the paper.
        attention: full; truncated to a window; or linear, which generates as a recurrent network does.
        window: The earlier positions that truncated attention sees.
        positions: sinusoidal, learned, floater or none.
        tied: Use the embedding's weights for the output layer too.
        context: The most tokens that it sees. Taken from the data's `steps` if not given.
    """

    default_sizes: ClassVar[dict[str, int]] = LanguageModel.default_sizes | {"context": 35}
    carries_state = False

    def __init__(
        self,
        width: int = 128,
        heads: int = 4,
        hidden: int | None = None,
        layers: int = 3,
        dropout: float = 0.1,
        norm: str = "pre",
        attention: str = "full",
        window: int = 16,
        positions: str = "sinusoidal",
        tied: bool = False,
        context: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.context = self._size("context", context)
        require(self.context >= 2, f"context must be at least 2, not {context}.")
        table, places = TokenEmbedding(self.vocab_size, width), positions_by_name(positions, self.context, width)
        block = {"heads": heads, "hidden": hidden or 4 * width, "dropout": dropout, "norm": norm, "causal": True}
        stack = TransformerStack(table, places, width, layers, attention=attention, window=window, **block)
        self.net = SlidingDecoder(stack, token_head(width, table, tied), self.context)

    def attention(self, tokens: Tensor) -> Tensor:
        with watching(self.net.stack.blocks[-1].attention) as calls:
            self.net.forward(tokens[None, : self.context])
        return calls[0][0].mean(0)  # over the heads
