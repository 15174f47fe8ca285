"""A Transformer's encoder over tokens or vectors, with a choice of attention and of positions.

The kinds of attention are in `layers/dot_product.py`, and those of positions in `layers/positions.py`.
"""

from typing import Any

from torch import Tensor, nn

from zoo.layers.labeller import Labeller
from zoo.layers.positions import positions_by_name
from zoo.layers.transformer import TransformerStack
from zoo.tasks import SequenceClassifier, Tagger
from zoo.tasks.sequence import SequenceTask


class SelfAttentionEncoder(nn.Module):
    """The stack's features, without its cache."""

    def __init__(self, stack: TransformerStack) -> None:
        super().__init__()
        self.stack = stack

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        return self.stack(values, mask)[0]


class _SelfAttention(SequenceTask):
    """The network of both models.

    Args:
        width: Of embeddings and features.
        heads: Of attention.
        hidden: The width within each block's dense layers; by default twice `width`.
        layers: The number of blocks.
        attention: full; truncated to a window; or linear. The last two cost in proportion to the length.
        window: The positions on either side that truncated attention sees.
        positions: sinusoidal, learned, floater or none.
        dropout: The share of the embeddings and of each part's output that is dropped in training.
        word_dropout: The share of the tokens that training reads as unknown.
    """

    lr_factor = 2 / 3

    def __init__(
        self,
        width: int = 64,
        heads: int = 4,
        hidden: int | None = None,
        layers: int = 2,
        attention: str = "full",
        window: int = 16,
        positions: str = "sinusoidal",
        dropout: float = 0.1,
        word_dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        inputs, places = self.input_layer(width, word_dropout), positions_by_name(positions, self.max_length, width)
        block = {"heads": heads, "hidden": hidden or 2 * width, "dropout": dropout}
        stack = TransformerStack(inputs, places, width, layers, attention=attention, window=window, **block)
        self.net = Labeller(SelfAttentionEncoder(stack), width, self.num_classes, dropout)

    def attention_layer(self) -> nn.Module:
        return self.net.encoder.stack.blocks[-1].attention


class SelfAttentionClassifier(_SelfAttention, SequenceClassifier):
    """Self-attention with a label for each text, sequence of vectors, or image read pixel by pixel.

    Args:
        pooling: How the positions' features become one: mean, max or first.
    """

    def __init__(self, pooling: str = "mean", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pool(pooling)


class SelfAttentionTagger(_SelfAttention, Tagger):
    """Self-attention with a tag for each word."""
