"""Means over many batches and processes, at the cost of one list append per step."""

from collections import Counter
from typing import TypeVar

import lightning as L
import torch
import torch.distributed as dist
from torch import Tensor

T = TypeVar("T")


def from_all_processes(trainer: L.Trainer, value: T) -> list[T]:
    """Each process's value, by rank. Every process must call this."""
    values = [value] * trainer.world_size
    if trainer.world_size > 1:
        dist.all_gather_object(values, value)
    return values


class Tally:
    """Sums of per-sample values. They stay on their device until they are read, so that no step waits for it."""

    def __init__(self, sums: dict[str, float] | None = None) -> None:
        self._sums: dict[str, float] = dict(sums or {})
        self._pending: list[tuple[int, dict[str, Tensor]]] = []

    def add(self, samples: int, means: dict[str, Tensor]) -> None:
        """Count a batch, given its means."""
        self._pending.append((samples, means))
        if len(self._pending) >= 256:
            self._fold()

    def _fold(self) -> None:
        if not self._pending:
            return
        counts = torch.tensor([samples for samples, _ in self._pending], dtype=torch.float64)
        sums = {"samples": counts.sum().item()}
        for name in self._pending[0][1]:
            values = torch.stack([means[name] for _, means in self._pending]).detach().cpu().double()
            sums[name] = (values * counts).sum().item()
        self._sums = {name: self._sums.get(name, 0.0) + value for name, value in sums.items()}
        self._pending.clear()

    def sums(self, trainer: L.Trainer) -> dict[str, float]:
        """The sums over all processes, and the number of `samples`."""
        self._fold()
        total: Counter[str] = Counter()
        for sums in from_all_processes(trainer, self._sums):
            total.update(sums)
        return dict(total)

    def means(self, trainer: L.Trainer) -> dict[str, float]:
        """The means over all processes, and the number of `samples`."""
        sums = self.sums(trainer)
        return {name: value if name == "samples" else value / sums["samples"] for name, value in sums.items()}
