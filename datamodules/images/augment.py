"""Augmentation of whole batches, with parameters drawn per sample. Images are `(B, C, H, W)`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

Transform = Callable[[Any], Any]

# The codec converts and standardises every split alike. Doing it again, for training alone, would ruin the scores.
CODEC_STEPS = {"ToTensor", "PILToTensor", "ToImage", "ToDtype", "ConvertImageDtype", "ToPILImage", "Normalize"}


def random_crop(x: Tensor, padding: int, rng: Generator) -> Tensor:
    """Pad with black, then cut out a window of the old size."""
    B, C, H, W = x.shape
    rows = F.pad(x.permute(0, 2, 3, 1).reshape(B, H, W * C), (padding * C, padding * C, padding, padding))
    windows = rows.unfold(1, H, 1).unfold(2, W * C, C)  # a view: (B, tops, lefts, H, W * C)
    top, left = _like(x, rng.integers(2 * padding + 1, size=(2, B)))
    return windows[torch.arange(B, device=x.device), top, left].view(B, H, W, C).permute(0, 3, 1, 2)


def random_flip(x: Tensor, rng: Generator) -> Tensor:
    """Mirror each image left to right, with probability one half."""
    chosen = _like(x, np.flatnonzero(rng.random(len(x)) < 0.5))
    pixels = x.permute(0, 2, 3, 1)
    return pixels.index_copy(0, chosen, pixels.index_select(0, chosen).flip(2)).permute(0, 3, 1, 2)


def random_affine(x: Tensor, degrees: float, scale: float, rng: Generator) -> Tensor:
    """Rotate by up to `degrees` either way and zoom by 1 ± `scale`, about the centre."""
    angle = np.radians(rng.uniform(-degrees, degrees, len(x)))
    zoom = rng.uniform(1 - scale, 1 + scale, len(x))
    cos, sin, zero = np.cos(angle) / zoom, np.sin(angle) / zoom, np.zeros(len(x))
    return warp(x, [cos, -sin, zero, sin, cos, zero])


def random_window(x: Tensor, area: float, rng: Generator) -> Tensor:
    """Enlarge a window with at least this share of the area, and sides of up to 4:3 (Szegedy et al. 2014)."""
    share, aspect = rng.uniform(area, 1, len(x)), (4 / 3) ** rng.uniform(-1, 1, len(x))
    width, height = np.sqrt([share * aspect, share / aspect]).clip(max=1)
    across, down = rng.uniform(-1, 1, (2, len(x))) * [1 - width, 1 - height]
    return warp(x, [width, 0 * width, across, 0 * height, height, down], padding="border")


def warp(x: Tensor, theta: Sequence[np.ndarray], side: int | None = None, padding: str = "zeros") -> Tensor:
    """Resample each image by its own six numbers, which map output coordinates from -1 to 1 to the input's."""
    grid = affine_grid(_like(x, np.stack(theta, 1)).view(-1, 2, 3), side or x.shape[2], side or x.shape[3])
    return F.grid_sample(x.float(), grid, padding_mode=padding, align_corners=False)


def affine_grid(theta: Tensor, height: int, width: int) -> Tensor:
    """torch's, without `align_corners`. That one is a matrix product, which mixed precision would round."""
    columns, rows = ((2 * torch.arange(n, device=theta.device, dtype=theta.dtype) + 1) / n - 1 for n in (width, height))
    a, b, c = theta[:, :, None, None].unbind(4)  # each (B, 2, 1, 1)
    return (a * columns + (b * rows[:, None] + c)).permute(0, 2, 3, 1)


def cutout(x: Tensor, side: int, rng: Generator) -> Tensor:
    """Blank a square, which may reach over the edge, in standardised images (DeVries and Taylor 2017)."""
    B, _, H, W = x.shape

    def inside(length: int) -> Tensor:
        offset = np.arange(length) - (rng.integers(length, size=(B, 1)) - side // 2)
        return _like(x, (offset >= 0) & (offset < side))

    return x * ~(inside(H)[:, None, :, None] & inside(W)[:, None, None, :])


def mixup(x: Tensor, labels: Tensor, classes: int, alpha: float, rng: Generator) -> tuple[Tensor, Tensor]:
    """Blend each sample with its neighbour (Zhang et al. 2018). The labels become `(B, classes)` probabilities."""
    share = _like(x, rng.beta(alpha, alpha, len(x)).astype(np.float32))
    y = F.one_hot(labels, classes).float()
    return x.lerp(x.roll(1, 0), share[:, None, None, None]), y.lerp(y.roll(1, 0), share[:, None])


def transform_each(x: Tensor, transform: Transform | Sequence[Transform], rng: Generator) -> Tensor:
    """Apply torchvision transforms to one image of bytes at a time, so that each draws its own parameters."""
    steps, images = _steps(transform), []
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        for image in x.cpu().byte():
            for step in steps:
                image = step(image)
            images.append(image)
    return torch.stack(images).to(x.device)


def _steps(transform: Any) -> list[Transform]:
    """The steps of a pipeline, without those that the codec does."""
    if isinstance(transform, Sequence):
        return [step for part in transform for step in _steps(part)]
    name = type(transform).__name__ if type(transform).__module__.startswith("torchvision.") else None
    if name == "Compose":
        return _steps(transform.transforms)
    return [] if name in CODEC_STEPS else [transform]


def _like(x: Tensor, values: np.ndarray) -> Tensor:
    tensor = torch.from_numpy(values.astype(np.float32) if values.dtype == np.float64 else values)
    return tensor.to(x.device, non_blocking=x.is_cuda)
