"""One view of the zoo's loaders and of torch's, for drawing samples from them and changing their batch size."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from lightning.pytorch.utilities.data import extract_batch_size
from torch.utils.data import DataLoader, DistributedSampler, IterableDataset

from datamodules import Batches
from datamodules.errors import require

COPIED = ["num_workers", "collate_fn", "pin_memory", "drop_last", "timeout", "worker_init_fn"]
COPIED += ["multiprocessing_context", "generator", "prefetch_factor", "persistent_workers"]


def batch_length(batch: Any) -> int:
    """The number of samples in a batch."""
    while isinstance(batch, tuple | list) and isinstance(batch[0], tuple | torch.Tensor):
        batch = batch[0]
    return len(batch) if torch.is_tensor(batch) else extract_batch_size(batch)


class Samples:
    """The samples behind a loader."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader

    @property
    def is_indexed(self) -> bool:
        """Whether single samples can be looked up."""
        if isinstance(self.loader, DataLoader):
            return not isinstance(self.loader.dataset, IterableDataset) and self.loader.batch_sampler is not None
        return isinstance(self.loader, Batches)

    @property
    def is_sharded(self) -> bool:
        """Whether the loader already yields only this process's samples."""
        return isinstance(self.loader, Batches) or isinstance(self.loader.sampler, DistributedSampler)

    @property
    def size(self) -> int:
        """The samples in an epoch, over all processes."""
        loader = self.loader
        if isinstance(loader, Batches):
            return loader.size
        require(self.is_indexed, "The size of an iterable data set is unknown. Give the batch size as a number.")
        return len(loader.dataset if self.is_sharded else loader.sampler)

    def draw(self, count: int, rng: np.random.Generator, augmented: bool = False, replace: bool = False) -> Any:
        """A batch of random samples, or of all if there are fewer. The loader's own order is left alone."""
        loader = self.loader
        pool = self.size if isinstance(loader, Batches) else getattr(loader.sampler, "indices", len(loader.dataset))
        available = pool if isinstance(pool, int) else len(pool)
        indices = rng.choice(pool, count if replace else min(count, available), replace=replace)
        if isinstance(loader, Batches):
            return loader.gather(torch.from_numpy(indices), (int(rng.integers(2**62)), 0, 0, 0) if augmented else None)
        return loader.collate_fn([loader.dataset[i] for i in indices.tolist()])

    def require_resizable(self) -> None:
        """Refuse a loader whose batches are not made from a batch size."""
        require(
            isinstance(self.loader, Batches) or (type(self.loader) is DataLoader and self.loader.batch_size),
            f"The batch size of this {type(self.loader).__name__} cannot be changed.\n"
            "Train on one of the zoo's DataModules, or on one torch DataLoader that has a batch_size.",
        )

    def in_batches_of(self, size: int) -> Any:
        """A new loader of the same samples, in the same order."""
        loader = self.loader
        if isinstance(loader, Batches):
            return replace(loader, batch_size=size)
        sampler = loader.sampler if self.is_indexed else None
        return DataLoader(loader.dataset, size, sampler=sampler, **{name: getattr(loader, name) for name in COPIED})
