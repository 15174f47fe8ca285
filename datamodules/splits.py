"""Splits that depend on the labels alone, never on the run's seed."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from datamodules.errors import require

T = TypeVar("T")


class Fold(NamedTuple):
    """One of several equal stretches of the samples, counted from 1."""

    number: int
    of: int

    @classmethod
    def parse(cls, text: str) -> "Fold":
        """From `2/5`."""
        found = re.fullmatch(r"(\d+)/(\d+)", text.strip())
        fold = cls(*map(int, found.groups())) if found else cls(0, 0)
        require(1 <= fold.number <= fold.of > 1, f"fold is such as 2/5, for the second of five, not {text!r}.")
        return fold

    def stretch(self, total: int) -> tuple[int, int]:
        """Where it starts and ends."""
        require(total >= self.of, f"{total} samples are too few for {self.of} folds.")
        return (self.number - 1) * total // self.of, self.number * total // self.of


Size = int | float | Fold


def stratified_order(labels: Tensor) -> Tensor:
    """A fixed shuffle of the samples in which every stretch holds the classes in proportion."""
    shuffled = np.random.RandomState(0).permutation(len(labels))  # the generator whose stream numpy keeps frozen
    classes = labels.numpy()[shuffled]
    place = np.empty(len(labels))
    for label, count in zip(*np.unique(classes, return_counts=True), strict=True):
        place[classes == label] = (np.arange(count) + 0.5) / count
    return torch.from_numpy(shuffled[np.argsort(place, kind="stable")])


def count(size: int | float, total: int) -> int:
    """A number of samples: an integer is itself, and a float up to 1 is a share of the total."""
    return round(size * total) if isinstance(size, float) and size <= 1 else int(size)


def training_count(train_size: int | float | None, available: int) -> int:
    """How many of the available samples to train on."""
    kept = available if train_size is None else count(train_size, available)
    require(0 < kept <= available, f"train_size {train_size} must select from 1 to {available:,} samples.")
    return kept


def divide(order: Tensor, held_out: dict[str, Size], train_size: int | float | None) -> dict[str, Tensor]:
    """Deal samples, in the given order, to the held-out splits and then to `train`. No share comes out empty."""
    splits, rest = {}, order
    for name, size in held_out.items():
        if isinstance(size, Fold):
            start, end = size.stretch(len(rest))
        else:
            start, end = 0, max(count(size, len(order)), int(size > 0))
            require(end < len(rest), f"{name}_size {size} leaves none of the {len(order):,} samples for training.")
        splits[name], rest = rest[start:end], torch.cat([rest[:start], rest[end:]])
    splits["train"] = rest[: training_count(train_size, len(rest))]
    return {name: indices.sort().values for name, indices in splits.items()}


def divide_groups(
    samples: Sequence[T],
    group: Callable[[T], str],
    labels: Tensor | None,
    held_out: dict[str, Size],
    train_size: int | float | None = None,
) -> dict[str, list[T]]:
    """Like `divide`, for groups of samples that must stay together. The samples' order plays no part."""
    members = defaultdict(list)
    for place, sample in enumerate(samples):
        members[group(sample)].append(place)
    groups = [members[name] for name in sorted(members, key=lambda name: zlib.crc32(name.encode()))]
    order = torch.arange(len(groups)) if labels is None else stratified_order(labels[[each[0] for each in groups]])
    splits = divide(order, held_out, train_size)
    return {name: [samples[place] for i in rows.tolist() for place in groups[i]] for name, rows in splits.items()}
