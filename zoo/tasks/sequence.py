"""What classifiers and taggers of sequences share."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from datamodules.errors import require
from datamodules.sequences.padded import Labelled, Padded
from zoo.layers.attention import watching
from zoo.layers.dense import Dense
from zoo.layers.embedding import WordEmbedding
from zoo.tasks.classifier import Classifier
from zoo.tasks.writer import heat_map

MAPS_SHOWN, TOKENS_SHOWN, CHARACTERS_SHOWN = 2, 32, 400


class SequenceTask(Classifier):
    """Trains `self.net`, which takes the fields of a `Padded` batch.

    Args:
        vocab_size: The number of different tokens. Taken from the data if not given.
        features: The width of the input, if it is vectors and not tokens. Taken from the data if not given.
        max_length: The most tokens or vectors in a sequence. Taken from the data if not given.
    """

    net: Any
    default_clip = 1.0
    default_sizes: ClassVar[dict[str, int]] = {"num_classes": 2, "max_length": 512, "vocab_size": 256, "features": 0}

    def __init__(
        self, vocab_size: int | None = None, features: int | None = None, max_length: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.max_length = self._size("max_length", max_length)
        self.features = self._size("features", features) if features else 0
        self.vocab_size = 0 if features else self._size("vocab_size", vocab_size)
        self.hparams.update(features=self.features, vocab_size=self.vocab_size)
        self._example: Padded | None = None

    def input_layer(self, width: int, word_dropout: float) -> nn.Module:
        """From tokens or vectors to `(B, T, width)`."""
        require(width >= 1, f"The input's width must be at least 1, not {width}.")
        return Dense(self.features, width) if self.features else WordEmbedding(self.vocab_size, width, word_dropout)

    def forward(self, x: Any, *rest: Tensor) -> Tensor:
        return self.net(*x) if isinstance(x, Padded) else self.net(x, *rest)

    def labelled(self, logits: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """The `(N, K)` logits and N labels that count."""
        return logits, y

    def step(self, batch: Any) -> tuple[int, dict[str, Tensor]]:
        logits, y = self.labelled(self(batch[0]), batch[1])
        return len(y), self.scores(logits, y)

    def infer(self, x: Any) -> Tensor:
        """A quarter of the batch at a time, by length, which spares most of the padding."""
        if not isinstance(x, Padded):
            return super().infer(x)
        infer: Callable[[Any], Tensor] = super().infer
        order = x.mask.sum(1).argsort()
        parts = [self.widened(infer(x.rows(rows)), x.mask.shape[1]) for rows in order.chunk(4)]
        return torch.cat(parts)[order.argsort()]

    def widened(self, logits: Tensor, length: int) -> Tensor:
        """Logits as they would be with padding up to a length."""
        return logits

    def start_evaluation(self) -> None:
        super().start_evaluation()
        self._example = None

    def evaluation_step(self, batch: Any) -> None:
        x, y, texts = Labelled(*batch)
        logits, y = self.labelled(self.infer(x), y)
        self.evaluate(x, y, logits)
        if texts:
            self.mistakes.add(y, logits, lambda row: texts[row][:CHARACTERS_SHOWN])
        if self._example is None and isinstance(x, Padded) and not self.features:
            self._example = x.rows((x.mask.sum(1) - TOKENS_SHOWN // 2).abs().argsort()[:MAPS_SHOWN])

    def log_scores(self, split: str, scores: Mapping[str, Any]) -> None:
        totals = self._confusion.sum(1)
        super().log_scores(split, {**scores, "majority": totals.max() / totals.sum()})

    def attention_layer(self) -> nn.Module | None:
        """The layer whose weights the report shows, if the architecture attends at all."""
        return None

    def findings(self) -> dict[str, Any]:
        found = super().findings() | self.wrong_texts()
        if self._example is not None and self.codec and (layer := self.attention_layer()):
            rows = zip(self._example.values, self._example.mask, strict=True)
            found["heat_maps"] = [self._heat_map(layer, row[mask][:TOKENS_SHOWN].to(self.device)) for row, mask in rows]
        return found

    def _heat_map(self, layer: nn.Module, tokens: Tensor) -> dict[str, Any]:
        with self.evaluating(), watching(layer) as calls:
            self.net.forward(tokens[None])
        pieces = self.fitted_codec.vocabulary.pieces(tokens.tolist())
        return heat_map(calls[0][0].mean(0), pieces, pieces)
