"""The distorted digits on which spatial transformers were shown (Jaderberg et al. 2015, arxiv.org/abs/1506.02025)."""

import hashlib
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from datamodules.base import Split
from datamodules.batches import Key
from datamodules.errors import choose
from datamodules.images.augment import warp
from datamodules.images.codec import ImageCodec
from datamodules.images.mnist import MNIST
from datamodules.images.store import Samples, Statistics, moments_of, statistics


class Distortion(NamedTuple):
    """The canvas's side, the largest turn in degrees, the range of scales, and the pieces of clutter."""

    side: int
    degrees: float = 0
    scales: tuple[float, float] = (1, 1)
    clutter: int = 0


DISTORTIONS = {
    "rotated": Distortion(28, degrees=90),
    "rts": Distortion(42, degrees=45, scales=(0.7, 1.2)),
    "cluttered": Distortion(60, clutter=6),
}
DIGIT, PIECE = 28, 6  # the sides of a digit and of a piece of clutter


class DistortedMNIST(MNIST):
    """MNIST turned, scaled, moved or cluttered: anew in each epoch of training, and always alike in evaluation.

    Args:
        distortion: rotated (up to 90 degrees), rts (up to 45 degrees, scaled by 0.7 to 1.2, anywhere in 42x42) or
            cluttered (anywhere in 60x60, among six pieces of other digits).
    """

    def __init__(self, distortion: Literal["rotated", "rts", "cluttered"] = "rts", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.distortion = choose("distortion", distortion, DISTORTIONS)
        self._fixed: dict[Split, np.ndarray] = {}

    def _samples(self, split: Split) -> Samples:
        store = self.store(self.part_of(split))
        return Samples(store.pixels, store.labels, self.indices(split))

    def distort(self, x: Tensor, split: Split, indices: Tensor, key: Key | None) -> Tensor:
        side, degrees, (smallest, largest), clutter = self.distortion
        numbers = 4 + 5 * clutter
        if key is not None:
            draws = np.random.default_rng((*key, 1)).random((len(x), numbers))
        else:  # a sample's distortion does not depend on its batch
            if split not in self._fixed:
                self._fixed[split] = np.random.RandomState(list(split.encode())).rand(self.size(split), numbers)
            draws = self._fixed[split][indices.numpy()]
        angle, scale = np.radians(degrees * (2 * draws[:, 0] - 1)), smallest + (largest - smallest) * draws[:, 1]
        across, down = np.rint((draws[:, 2:4].T - 0.5) * (side - DIGIT * scale)) * 2 / side
        cos, sin = np.stack([np.cos(angle), np.sin(angle)]) * side / (DIGIT * scale)
        canvas = warp(x, [cos, -sin, sin * down - cos * across, sin, cos, -sin * across - cos * down], side)
        return self._cluttered(canvas, draws[:, 4:].reshape(len(x), clutter, 5)) if clutter else canvas

    def _cluttered(self, canvas: Tensor, draws: np.ndarray) -> Tensor:
        digits, side, offsets = self._samples("train"), self.distortion.side, torch.arange(PIECE)
        inner = DIGIT - PIECE - 8  # a digit's outer four pixels are blank
        ranges = [len(digits.members), inner + 1, inner + 1, side - PIECE + 1, side - PIECE + 1]
        source, top, left, row, column = torch.from_numpy(draws * ranges).long().flatten(0, 1).T

        def places(tops: Tensor, lefts: Tensor, width: int) -> Tensor:
            return ((tops[:, None] + offsets)[:, :, None] * width + (lefts[:, None] + offsets)[:, None]).flatten(1)

        pieces = digits.take(source)[0].flatten(1).gather(1, places(top + 4, left + 4, DIGIT)).view(len(canvas), -1)
        targets = places(row, column, side).view(len(canvas), -1).to(canvas.device)
        return canvas.flatten(1).scatter_reduce(1, targets, pieces.to(canvas), "amax").view_as(canvas)

    def statistics(self) -> Statistics:
        indices = torch.arange(min(2000, self.size("train")))
        return statistics(moments_of(self.distort(self._samples("train").take(indices)[0], "train", indices, None)))

    def fit_codec(self) -> ImageCodec:
        return replace(super().fit_codec(), size=self.image_size or self.dictated.get("size") or self.distortion.side)

    def fingerprint(self, split: Split) -> str:
        return hashlib.sha256(f"{super().fingerprint(split)}{self.distortion}".encode()).hexdigest()[:16]
