"""Splits that depend on the labels alone, never on the run's seed."""

import numpy as np
import torch
from torch import Tensor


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
