"""Users' pictures, read as a viewer shows them."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from datamodules.errors import UserError, require
from datamodules.user_files import files_below

ImageLike = str | os.PathLike[str] | Image.Image | np.ndarray | Tensor

MAX_PIXELS = 80_000_000
SUFFIXES = (".avif", ".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
UNREAD_SUFFIXES = (".heic", ".heif")  # Pillow needs a plug-in for them; they are found, so that none is lost silently


class Framing(NamedTuple):
    """How a picture becomes a square of `size`: its middle, with `crop` of the shorter side, or else all of it."""

    size: int
    crop: float | None = None
    interpolation: str = "bilinear"

    def apply(self, image: Image.Image) -> Image.Image:
        """The square."""
        square, resample = (self.size, self.size), Image.Resampling[self.interpolation.upper()]
        if self.crop is None:
            return image.resize(square, resample)
        # As torchvision resizes and then crops, in whole pixels, but without computing what is cut away.
        shorter, sides = int(self.size / self.crop + 1e-6), np.array(image.size)
        resized = sides * shorter // sides.min()
        corner = np.rint((resized - self.size) / 2)
        box = np.array([corner, corner + self.size]) * sides / resized
        return image.resize(square, resample, tuple(box.ravel()))


def find_images(path: Path) -> list[str]:
    """The file itself, or all pictures below a folder in name order, without hidden files."""
    require(path.exists(), f"{path} does not exist. Give an image file or a folder of them.")
    found = files_below(path, SUFFIXES + UNREAD_SUFFIXES) if path.is_dir() else [str(path)]
    require(found, f"{path} holds no images. These endings are read: {' '.join(SUFFIXES)}.")
    return found


def read_image(image: ImageLike, framing: Framing, channels: int = 3) -> np.ndarray:
    """`(size, size, channels)` bytes. A large JPEG is decoded no finer than the size needs.

    An array is `(H, W)` or `(H, W, C)`, a tensor `(H, W)` or `(C, H, W)`; both hold bytes, or floats from 0 to 1.
    """
    if isinstance(image, np.ndarray):
        image = torch.from_numpy(np.atleast_3d(image).copy()).movedim(-1, 0)
    if isinstance(image, Tensor):
        image = _from_tensor(image[None] if image.ndim == 2 else image)
    if isinstance(image, Image.Image):
        return _framed(image.copy(), framing, channels)
    try:
        with Image.open(image) as opened:
            require(opened.width * opened.height <= MAX_PIXELS, f"it has more than {MAX_PIXELS:,} pixels")
            opened.draft(None, (2 * framing.size, 2 * framing.size))
            return _framed(opened, framing, channels)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        reason = "it is damaged, or in another format" if isinstance(error, Image.UnidentifiedImageError) else error
        raise UserError(f"Cannot read {os.fspath(image)} as an image: {reason}.\nReplace or remove it.") from error


def _from_tensor(pixels: Tensor) -> Image.Image:
    require(pixels.ndim == 3 and len(pixels) in (1, 3), f"An image needs 1 or 3 channels, not {tuple(pixels.shape)}.")
    top = 1 if pixels.is_floating_point() else 255
    require(pixels.min() >= 0 and pixels.max() <= top, f"Pixels of type {pixels.dtype} must lie from 0 to {top}.")
    return Image.fromarray(
        (pixels.detach().cpu().float() * (255 / top)).round().byte().movedim(0, 2).squeeze(2).numpy()
    )


def _framed(image: Image.Image, framing: Framing, channels: int) -> np.ndarray:
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):  # 16-bit or floating-point grey, which `convert` would clip
        values = np.asarray(image, np.float32)
        scale = 1 / 257 if image.mode != "F" else 255 if values.max() <= 1 else 1
        image = Image.fromarray((values * scale).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    mode = "L" if channels == 1 else "RGB"
    return np.atleast_3d(np.asarray(framing.apply(image if image.mode == mode else image.convert(mode))))
