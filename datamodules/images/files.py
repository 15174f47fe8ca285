"""Users' pictures, read as a viewer shows them."""

import os
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from datamodules.errors import UserError, require

ImageLike = str | os.PathLike[str] | Image.Image | np.ndarray | Tensor

MAX_PIXELS = 80_000_000
SUFFIXES = {".avif", ".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def find_images(path: Path) -> list[Path]:
    """The file itself, or all pictures below a folder in name order, without hidden files."""
    require(path.exists(), f"{path} does not exist. Give an image file or a folder of them.")
    if not path.is_dir():
        return [path]
    found = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in SUFFIXES
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )
    require(found, f"{path} holds no images. These endings are read: {' '.join(sorted(SUFFIXES))}.")
    return found


def read_image(image: ImageLike, size: int) -> Tensor:
    """`(C, H, W)` pixels from 0 to 255, with one channel or three. A large JPEG is decoded no finer than `size` needs.

    An array is `(H, W)` or `(H, W, C)`, a tensor `(H, W)` or `(C, H, W)`; both hold bytes, or floats from 0 to 1.
    """
    if isinstance(image, np.ndarray):
        image = torch.from_numpy(np.atleast_3d(image).copy()).movedim(-1, 0)
    if isinstance(image, Tensor):
        return _from_tensor(image[None] if image.ndim == 2 else image)
    if isinstance(image, Image.Image):
        return _from_pillow(image)
    try:
        with Image.open(image) as opened:
            require(opened.width * opened.height <= MAX_PIXELS, f"it has more than {MAX_PIXELS:,} pixels")
            opened.draft(None, (2 * size, 2 * size))
            return _from_pillow(opened)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise UserError(f"Cannot read {os.fspath(image)} as an image: {error}.\nReplace or remove it.") from error


def _from_tensor(pixels: Tensor) -> Tensor:
    require(pixels.ndim == 3 and len(pixels) in (1, 3), f"An image needs 1 or 3 channels, not {tuple(pixels.shape)}.")
    top = 1 if pixels.is_floating_point() else 255
    require(pixels.min() >= 0 and pixels.max() <= top, f"Pixels of type {pixels.dtype} must lie from 0 to {top}.")
    return pixels.cpu() * (255 // top)


def _from_pillow(image: Image.Image) -> Tensor:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip
        return torch.from_numpy(np.asarray(image, dtype=np.float32) / 257)[None]
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    pixels = np.atleast_3d(np.array(image if image.mode == "L" else image.convert("RGB")))
    return torch.from_numpy(pixels).permute(2, 0, 1)
