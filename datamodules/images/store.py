"""Labelled images as compact tensors."""

import hashlib
import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from datamodules.cache import Rows
from datamodules.workers import WORKERS

Statistics = tuple[tuple[float, ...], tuple[float, ...]]


class Streamed:
    """Images that worker threads decode for each batch, because they are too many to keep."""

    def __init__(self, decode: Callable[[int], np.ndarray], shape: tuple[int, ...]) -> None:
        self.decode, self.shape = decode, shape
        self._workers = ThreadPoolExecutor(WORKERS)
        self._coming: dict[int, Future[np.ndarray]] = {}

    def prefetch(self, rows: Tensor) -> None:
        """Begin to decode the next batch."""
        self._coming = {row: self._workers.submit(self.decode, row) for row in rows.tolist()}

    def __getitem__(self, rows: Tensor) -> Tensor:
        jobs = [self._coming.get(row) or self._workers.submit(self.decode, row) for row in rows.tolist()]
        return torch.from_numpy(np.stack([job.result() for job in jobs]))

    def __reduce__(self) -> tuple[object, ...]:
        return Streamed, (self.decode, self.shape)


Pixels = Tensor | Rows | Streamed  # (N, H, W, C) bytes, so that a gathered batch is channels-last as it is


@dataclass(frozen=True)
class ImageStore:
    """`N` images of one size, with what is needed to describe any subset without reading its pixels."""

    pixels: Pixels
    labels: Tensor  # (N,)
    moments: Tensor  # (N, 2, C)
    digest: str

    @classmethod
    def of(cls, pixels: np.ndarray, labels: np.ndarray) -> "ImageStore":
        """Take over contiguous `(N, H, W, C)` bytes and their labels."""
        labels = labels.astype(np.int64)
        digest = hashlib.sha256(pixels.data)
        digest.update(labels.data)
        moments = torch.empty(len(pixels), 2, pixels.shape[3])
        for chunk, out in zip(torch.from_numpy(pixels).split(256), moments.split(256), strict=True):
            out[:] = moments_of(chunk.permute(0, 3, 1, 2))
        return cls(torch.from_numpy(pixels), torch.from_numpy(labels), moments, digest.hexdigest())


def moments_of(pixels: Tensor) -> Tensor:
    """`(B, 2, C)`: the mean and mean square of each of `(B, C, H, W)` images, on a scale of 0 to 1."""
    x = pixels.flatten(2).contiguous() / 255
    return torch.stack([x.mean(2), x.square().mean(2)], 1)


def statistics(moments: Tensor) -> Statistics:
    """The mean and standard deviation of each channel over the images with these moments."""
    mean, square = moments.double().mean(0)
    std = (square - mean**2).clamp(min=1e-6).sqrt()
    return tuple(mean.round(decimals=4).tolist()), tuple(std.round(decimals=4).tolist())


@dataclass(frozen=True)
class Samples:
    """The `members` of a store that make up one split."""

    pixels: Pixels
    labels: Tensor
    members: Tensor

    def take(self, indices: Tensor) -> tuple[Tensor, Tensor]:
        """`(B, C, H, W)` bytes and their labels."""
        rows = self.members.index_select(0, indices).to(self.labels.device, non_blocking=True)
        pixels = self.pixels.index_select(0, rows) if isinstance(self.pixels, Tensor) else self.pixels[rows]
        return pixels.permute(0, 3, 1, 2), self.labels.index_select(0, rows)

    def prefetch(self, indices: Tensor) -> None:
        """Say which samples come next."""
        if isinstance(self.pixels, Streamed):
            self.pixels.prefetch(self.members[indices])

    def near(self, device: torch.device) -> "Samples":
        """The same samples on a GPU, if they take under a quarter of its free memory."""
        size = math.prod(self.pixels.shape[1:]) * len(self.members)
        if device.type != "cuda" or isinstance(self.pixels, Streamed) or 4 * size > torch.cuda.mem_get_info(device)[0]:
            return self
        pixels = torch.cat([self.pixels[rows].to(device) for rows in self.members.split(1024)])
        return Samples(pixels, self.labels[self.members].to(device), torch.arange(len(pixels)))
