"""Labelled images as compact tensors."""

import hashlib
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True)
class ImageStore:
    """`N` images of one size, with what is needed to describe any subset without reading its pixels."""

    pixels: Tensor  # (N, H, W, C) bytes, so that a gathered batch is channels-last as it is
    labels: Tensor  # (N,)
    moments: Tensor  # (N, 2, C): each image's mean and mean square, on a scale of 0 to 1
    digest: str

    @classmethod
    def of(cls, pixels: np.ndarray, labels: np.ndarray) -> "ImageStore":
        """Take over contiguous `(N, H, W, C)` bytes and their labels."""
        labels = labels.astype(np.int64)
        digest = hashlib.sha256(pixels.data)
        digest.update(labels.data)
        moments = torch.empty(len(pixels), 2, pixels.shape[3])
        for chunk, out in zip(torch.from_numpy(pixels).split(256), moments.split(256), strict=True):
            x = chunk.permute(0, 3, 1, 2).flatten(2).contiguous() / 255
            out[:, 0], out[:, 1] = x.mean(2), x.square().mean(2)
        return cls(torch.from_numpy(pixels), torch.from_numpy(labels), moments, digest.hexdigest())

    def statistics(self, indices: Tensor) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """The mean and standard deviation of each channel over some of the images."""
        mean, square = self.moments[indices].double().mean(0)
        std = (square - mean**2).clamp(min=1e-6).sqrt()
        return tuple(mean.round(decimals=4).tolist()), tuple(std.round(decimals=4).tolist())
