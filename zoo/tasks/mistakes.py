"""The wrong answers with the highest loss, for the report."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import lightning as L
import torch.nn.functional as F
from torch import Tensor

from zoo.tasks.tally import from_all_processes

SHOWN = 16


class Mistake(NamedTuple):
    """One wrong answer."""

    loss: float
    label: int
    predicted: int
    confidence: float
    sample: Any

    def describe(self, classes: Sequence[str]) -> dict[str, Any]:
        """The answer and the truth by name."""
        return {"label": classes[self.label], "predicted": classes[self.predicted], "confidence": self.confidence}


class Mistakes(list[Mistake]):
    """The worst of an evaluation so far, first."""

    def add(self, y: Tensor, logits: Tensor, sample: Callable[[int], Any]) -> None:
        """Look through a batch. `sample` gives what to keep of one of its rows."""
        confidence, predicted = logits.softmax(1).max(1)
        losses, rows = (F.cross_entropy(logits, y, reduction="none") * (predicted != y)).topk(min(SHOWN, len(y)))
        found = zip(
            *(each.tolist() for each in (losses, y[rows], predicted[rows], confidence[rows], rows)), strict=True
        )
        bar = self[-1].loss if len(self) == SHOWN else 0
        self._keep([*self, *(Mistake._make((*each[:4], sample(each[4]))) for each in found if each[0] > bar)])

    def pool(self, trainer: L.Trainer) -> None:
        """Take in the other processes' mistakes. Every process must call this."""
        self._keep([mistake for part in from_all_processes(trainer, list(self)) for mistake in part])

    def _keep(self, mistakes: list[Mistake]) -> None:
        self[:] = sorted(mistakes, key=lambda mistake: -mistake.loss)[:SHOWN]
