"""The loader: it deals out indices, and one call turns them into a whole batch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import lightning as L
import numpy as np
import torch
from torch import Tensor

from datamodules.errors import require

Key = tuple[int, int, int, int]  # seed, epoch, step, rank: everything that a batch's random numbers depend on
IGNORED = -100  # the label of a position that no loss or score counts, as in torch's losses
POOL = 100  # batches whose samples are sorted by length together


@dataclass(eq=False)
class Batches:
    """The batches of one split, under a Trainer or in a plain loop, where each pass is the next epoch.

    Every sample comes exactly once an epoch, however many processes share them: nothing is padded or dropped.

    Args:
        size: Samples in the split.
        gather: Makes a batch from sample indices and, for training, the key of its random numbers. If it has
            a `prefetch`, that is told the next training batch's indices.
        batch_size: Samples per batch and process.
        seed: Shuffles each epoch. None keeps the order, for evaluation.
        rank: This process's place among `world_size`.
        world_size: Processes that share the split.
        trainer: While it trains on this loader, its progress says where an epoch starts, which makes resuming exact.
    """

    size: int
    gather: Callable[[Tensor, Key | None], Any] = field(repr=False)
    batch_size: int
    seed: int | None = None
    rank: int = 0
    world_size: int = 1
    trainer: L.Trainer | None = field(default=None, repr=False)
    epoch: int = 0
    step: int = 0

    def __post_init__(self) -> None:
        require(self.batch_size >= 1, f"batch_size must be at least 1, not {self.batch_size}.")
        require(self.size >= self.world_size, f"{self.size} samples are too few for {self.world_size} process(es).")
        self._start = (self.epoch, self.step)

    @property
    def stride(self) -> int:
        """Samples per step, over all processes."""
        return self.batch_size * self.world_size

    def order(self, rng: np.random.Generator) -> np.ndarray:
        """An epoch's samples, one step after another."""
        return rng.permutation(self.size)

    def __len__(self) -> int:
        if self.seed is None:
            return -(-len(range(self.rank, self.size, self.world_size)) // self.batch_size)
        # A remainder that would leave a process with a single sample, which BatchNorm cannot take, joins the
        # batch before it.
        whole, remainder = divmod(self.size, self.stride)
        return max(1, whole + (remainder >= min(2, self.batch_size) * self.world_size))

    def __iter__(self) -> Iterator[Any]:
        if self.seed is None:
            for indices in torch.arange(self.rank, self.size, self.world_size).split(self.batch_size):
                yield self.gather(indices, None)
            return
        epoch, first = self._position()
        self._start = (epoch + 1, 0)
        order = torch.from_numpy(self.order(np.random.default_rng((self.seed, epoch))))
        steps, stride = len(self), self.stride
        prefetch = getattr(self.gather, "prefetch", None)

        def indices_of(step: int) -> Tensor:
            end = (step + 1) * stride if step + 1 < steps else self.size
            return order[step * stride + self.rank : end : self.world_size]

        for step in range(first, steps):
            self.epoch, self.step = (epoch, step + 1) if step + 1 < steps else (epoch + 1, 0)
            batch = self.gather(indices_of(step), (self.seed, epoch, step, self.rank))
            if prefetch and step + 1 < steps:
                prefetch(indices_of(step + 1))
            yield batch

    def _position(self) -> tuple[int, int]:
        if self.trainer is not None and self.trainer.training and self.trainer.train_dataloader is self:
            loop: Any = self.trainer.fit_loop
            return loop.epoch_progress.current.processed, loop.epoch_loop.batch_progress.current.ready
        return self._start

    def state_dict(self) -> dict[str, int]:
        """Where the next batch is."""
        return {"epoch": self.epoch, "step": self.step}

    def load_state_dict(self, state: dict[str, int]) -> None:
        """Make the next pass start there."""
        self.epoch, self.step = self._start = (state["epoch"], state["step"])


@dataclass(eq=False)
class ByLength(Batches):
    """Training batches of samples with similar `lengths`, which need little padding."""

    lengths: Tensor | None = field(default=None, repr=False)

    def order(self, rng: np.random.Generator) -> np.ndarray:
        shuffled, whole = super().order(rng), self.size - self.size % self.stride
        pools = np.arange(whole) // (POOL * self.stride)
        batches = shuffled[np.lexsort((np.asarray(self.lengths)[shuffled[:whole]], pools))].reshape(-1, self.stride)
        return np.concatenate([rng.permutation(batches).ravel(), shuffled[whole:]])


class Streams(Batches):
    """Training batches in which each row holds the sample after the one that it had in the last batch.

    Fewer samples than one step takes are left out, at either end, and other ones each epoch.
    """

    def __len__(self) -> int:
        return self.size // self.stride

    def order(self, rng: np.random.Generator) -> np.ndarray:
        first = rng.integers(self.size % self.stride + 1)
        return first + np.arange(len(self) * self.stride).reshape(self.stride, -1).T.ravel()
