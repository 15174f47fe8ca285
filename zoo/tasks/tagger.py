"""Tagging: one label for each word."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from datamodules import TagCodec
from datamodules.batches import IGNORED
from zoo.tasks.scored import PREDICT_BATCH, chunks_of
from zoo.tasks.sequence import SequenceTask

Sentence = str | Sequence[str]


class Tagger(SequenceTask):
    """Its network gives `(B, T, K)` logits, and a word's tag is read at its first token. Scores count words."""

    codec_type = TagCodec

    def labelled(self, logits: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        return logits[y != IGNORED], y[y != IGNORED]

    def widened(self, logits: Tensor, length: int) -> Tensor:
        return F.pad(logits, (0, 0, 0, length - logits.shape[1]))

    def findings(self) -> dict[str, Any]:
        found = super().findings()
        return found | {"tags": found["confusion"]}

    def predict_step(self, batch: Any) -> Tensor:
        return self.infer(batch[0]).argmax(2)

    def _tagged(self, inputs: Iterable[Sentence]) -> Iterator[tuple[list[str], Tensor]]:
        """Each sentence's words, with their `(words, K)` probabilities."""
        codec = self.fitted_codec
        for chunk in chunks_of(inputs):
            sentences = [codec.words(given) for given in chunk]
            sequences, logits = codec.encode(sentences), []
            for rows in torch.arange(len(sequences.lengths)).split(PREDICT_BATCH):
                places, mask = sequences.places(rows)
                with self.evaluating():
                    logits.append(self.infer(sequences[rows].to(self.device)).cpu()[sequences.firsts[places] & mask])
            yield from zip(sentences, torch.cat(logits).softmax(1).split(list(map(len, sentences))), strict=True)

    def _probabilities(self, inputs: Iterable[Sentence]) -> Iterator[Tensor]:
        return (chances for _, chances in self._tagged(inputs))

    def predict(self, inputs: Iterable[Sentence], probabilities: bool = False) -> list[Any]:
        """(word, tag) pairs for each sentence, which is raw text or a list of words, of any length."""
        return [
            list(zip(words, self.answers(chances, probabilities), strict=True))
            for words, chances in self._tagged(inputs)
        ]

    def table(self, names: Sequence[str], answers: Sequence[Any]) -> Iterator[dict[str, Any]]:
        return (
            {"sentence": number, "word": word, "prediction": tag}
            for number, pairs in enumerate(answers, 1)
            for word, tag in pairs
        )
