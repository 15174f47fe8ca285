"""The Transformer: translation by attention alone (Vaswani et al. 2017, arxiv.org/abs/1706.03762).

By default it is smaller than the paper's, and LayerNorm comes before each part, which trains without a long warm-up.
Each language has its own embedding; the target's is also the output layer.
"""

from typing import Any

from torch import Tensor, nn

from datamodules.text.codec import MAX_TOKENS
from datamodules.text.vocabulary import PAD
from zoo.layers import TokenEmbedding
from zoo.layers.embedding import token_head
from zoo.layers.positions import positions_by_name
from zoo.layers.transformer import TransformerStack
from zoo.tasks.translator import EncoderDecoder, Translator


class TransformerNetwork(EncoderDecoder):
    """The memory is the source's mask, and its keys and values for each decoder block. The state is the cache."""

    def __init__(self, encoder: TransformerStack, decoder: TransformerStack, head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.decoder, self.head = encoder, decoder, head

    def encode(self, source: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        encoded, _ = self.encoder(source, mask := source != PAD)
        return [], [mask, *self.decoder.remember(encoded)]

    def decode(self, tokens: Tensor, state: list[Tensor], memory: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        return self.decoder(tokens, cache=state, memory=memory[1:], memory_mask=memory[0])


class Transformer(Translator):
    """A translator of self-attention and cross-attention blocks.

    Args:
        width: Of embeddings and features.
        heads: Of attention.
        hidden: The width within each block's dense layers.
        layers: Blocks in the encoder, and in the decoder.
        dropout: The share of the embeddings and of each part's output that is dropped in training.
        norm: pre, or post as in the paper.
        positions: sinusoidal, learned, floater or none.
    """

    lr_factor = 0.5

    def __init__(
        self,
        width: int = 256,
        heads: int = 4,
        hidden: int = 512,
        layers: int = 3,
        dropout: float = 0.1,
        norm: str = "pre",
        positions: str = "sinusoidal",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        block = {"heads": heads, "hidden": hidden, "dropout": dropout, "norm": norm, "activation": "relu"}

        def stack(embedding: TokenEmbedding, **role: bool) -> TransformerStack:
            places = positions_by_name(positions, MAX_TOKENS, width)
            return TransformerStack(embedding, places, width, layers, **block, **role)

        source, target = TokenEmbedding(self.source_vocab_size, width), TokenEmbedding(self.vocab_size, width)
        self.net: Any = TransformerNetwork(
            stack(source), stack(target, causal=True, cross=True), token_head(width, target, tied=True)
        )

    def attention_layer(self) -> nn.Module:
        return self.net.decoder.blocks[-1].cross_attention
