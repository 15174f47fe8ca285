"""Two recurrent networks that read a sequence from either end, so that each position sees all of it.

Schuster and Paliwal 1997. Features of a word's letters follow Ma and Hovy 2016, arxiv.org/abs/1603.01354, over bytes.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from datamodules.errors import choose, require
from zoo.layers import SpellingCNN
from zoo.layers.labeller import Labeller
from zoo.layers.recurrent import RecurrentEncoder
from zoo.layers.unrolled import FastGRU, FastRNN
from zoo.tasks import SequenceClassifier, Tagger
from zoo.tasks.sequence import SequenceTask

CELLS: dict[str, type[nn.RNNBase]] = {"rnn": FastRNN, "gru": FastGRU, "lstm": nn.LSTM}
FILTERS = 128


class BiRNNEncoder(nn.Module):
    """Each position's vector, beside its word's spelling if there is a layer for that, through the recurrent layers."""

    def __init__(self, embedding: nn.Module, spelling: SpellingCNN | None, layers: RecurrentEncoder) -> None:
        super().__init__()
        self.embedding, self.spelling, self.layers = embedding, spelling, layers

    def forward(self, values: Tensor, mask: Tensor, letters: Tensor | None = None) -> Tensor:
        x = self.embedding(values)
        if self.spelling is not None:
            assert letters is not None, "A network with character features needs each token's letters."
            x = torch.cat([x, self.spelling(letters.flatten(0, 1)).unflatten(0, mask.shape)], 2)
        return self.layers(x, mask)[0]  # (B, T, 2 * hidden)


class _BiRNN(SequenceTask):
    """The network of both models.

    Args:
        cell: rnn, gru or lstm.
        hidden: The width of each direction's state.
        layers: Bidirectional layers, one above the other.
        embedding: The width of a token's vector.
        characters: Also read each word's letters, in their own case, which helps with unknown words.
        dropout: The share of each layer's input and of the features that is dropped in training.
        word_dropout: The share of the tokens that training reads as unknown.
    """

    def __init__(
        self,
        cell: str = "lstm",
        hidden: int = 128,
        layers: int = 1,
        embedding: int = 128,
        characters: bool = False,
        dropout: float = 0.3,
        word_dropout: float = 0.05,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        require(not (characters and self.features), "Only text has characters.\nLeave out --model.characters.")
        require(hidden >= 1, f"hidden must be at least 1, not {hidden}.")
        kind, inputs = choose("cell", cell.lower(), CELLS), embedding + FILTERS * characters
        encoder = BiRNNEncoder(
            self.input_layer(embedding, word_dropout),
            SpellingCNN(FILTERS) if characters else None,
            RecurrentEncoder(kind, inputs, 2 * hidden, layers, dropout, bidirectional=True),
        )
        self.net = Labeller(encoder, 2 * hidden, self.num_classes, dropout)

    @classmethod
    def dictates_with(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        return {"spelled": True} if options.get("characters") else {}

    def dictates(self) -> dict[str, Any]:
        return self.dictates_with(self.hparams)


class BiRNNClassifier(_BiRNN, SequenceClassifier):
    """A bidirectional RNN with a label for each text, sequence of vectors, or image read pixel by pixel.

    Args:
        pooling: How the positions' features become one: max, mean or first.
    """

    def __init__(self, pooling: str = "max", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pool(pooling)


class BiRNNTagger(_BiRNN, Tagger):
    """A bidirectional RNN with a tag for each word."""
