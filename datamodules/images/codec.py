"""From pixels to a network's input, the same way in training and in prediction."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from datamodules.codec import Codec
from datamodules.images.files import Framing, ImageLike, find_images, read_image
from datamodules.workers import WORKERS

LUMA = (0.299, 0.587, 0.114)  # ITU-R 601, as Pillow turns colour into grey


@dataclass(frozen=True)
class ImageCodec(Codec):
    """How pictures become input, and outputs become names.

    Args:
        classes: Their names.
        size: The side of the square input.
        mean: Of each channel, on a scale of 0 to 1.
        std: Of each channel.
        crop: Keep the central square with this share of the shorter side. None squeezes the whole picture in.
        interpolation: Pillow's filter for resizing pictures.
        mirror: Whether training took a mirror image for the same thing.
    """

    kind = "image"
    classes: tuple[str, ...]
    size: int
    mean: tuple[float, ...]
    std: tuple[float, ...]
    crop: float | None = None
    interpolation: str = "bilinear"
    mirror: bool = False

    @property
    def channels(self) -> int:
        """1 for grey, 3 for colour."""
        return len(self.mean)

    def sizes(self) -> dict[str, Any]:
        return {"num_classes": len(self.classes), "in_channels": self.channels, "image_size": self.size}

    def find_inputs(self, given: str) -> list[str]:
        return find_images(Path(given).expanduser())

    @property
    def framing(self) -> Framing:
        """How a picture of any shape becomes a square."""
        return Framing(self.size, self.crop, self.interpolation)

    def is_like(self, other: Any) -> bool:
        return all(getattr(other, name, None) == getattr(self, name) for name in ("classes", "size", "crop"))

    def recode(self, x: Tensor, source: "ImageCodec") -> Tensor:
        return x if (self.mean, self.std) == (source.mean, source.std) else self.encode(source.decode(x))

    def encode(self, pixels: Tensor) -> Tensor:
        """Turn `(B, C, H, W)` pixels from 0 to 255, of any size, grey or colour, into the network's input."""
        x = pixels.to(torch.float32, copy=True)
        if x.shape[1] > self.channels:
            x = (x * x.new_tensor(LUMA)[:, None, None]).sum(1, keepdim=True)
        elif x.shape[1] < self.channels:
            x = x.repeat(1, self.channels, 1, 1)
        if x.shape[2:] != (self.size, self.size):
            x = F.interpolate(x, (self.size, self.size), mode="bilinear", antialias=max(x.shape[2:]) > self.size)
        scale, shift = _affine(self, x.device)
        if self.channels == 1:
            return x.mul_(scale[0]).add_(shift[0])
        rows = x.permute(0, 2, 3, 1).reshape(len(x), self.size, -1)  # (B, H, W * C): long rows vectorise, 3 do not
        return rows.mul_(scale).add_(shift).view(len(x), self.size, self.size, -1).permute(0, 3, 1, 2)

    def decode(self, x: Tensor) -> Tensor:
        """Turn the network's input back into `(B, C, H, W)` bytes."""
        mean, std = (x.new_tensor(values)[:, None, None] for values in (self.mean, self.std))
        return ((x * std + mean) * 255).round().clamp(0, 255).byte()

    def read(self, images: Sequence[ImageLike]) -> Tensor:
        """Make one batch of input from files, Pillow images or arrays."""
        with ThreadPoolExecutor(WORKERS) as workers:
            pixels = list(workers.map(partial(read_image, framing=self.framing, channels=self.channels), images))
        return self.encode(torch.from_numpy(np.stack(pixels)).permute(0, 3, 1, 2))


@cache
def _affine(codec: ImageCodec, device: torch.device) -> tuple[Tensor, Tensor]:
    """The scale and shift that standardise one row of interleaved pixels."""
    mean, std = (torch.tensor(values, device=device).repeat(codec.size) for values in (codec.mean, codec.std))
    return 1 / (255 * std), -mean / std
