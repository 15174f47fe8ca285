"""Decoding photos once, in parallel, into the cache."""

import hashlib
import math
import shutil
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch
from torch import Tensor

from datamodules.cache import Entry
from datamodules.errors import UserError
from datamodules.images.files import Framing, read_image
from datamodules.images.layout import Photos
from datamodules.images.store import ImageStore, Pixels, Streamed, moments_of
from datamodules.progress import progress
from datamodules.storage import cache_dir
from datamodules.workers import in_parallel

FAULTS_NAMED = 4


def photo_store(photos: Photos, labels: Tensor, framing: Framing, limit: float | None) -> ImageStore:
    """The photos as squares: from the cache, or streamed if they take over `limit` bytes or half of the free disk.

    Either way each is read once first, so that a damaged one is found now.
    """
    shape = (len(photos.files), framing.size, framing.size, 3)
    entry = Entry("photos", photos.files, (photos.folder, framing))
    if limit is None:
        cache_dir().mkdir(parents=True, exist_ok=True)
        limit = math.inf if entry.rows.exists() else shutil.disk_usage(cache_dir()).free / 2
    pixels: Pixels
    if math.prod(shape) <= limit:
        pixels, found = entry.load_rows(shape[1:], partial(_read_all, photos, framing))
    else:
        found = entry.load(partial(_read_all, photos, framing, None))
        pixels = Streamed(partial(_read_one, photos.files, framing), shape)
    digest = hashlib.sha256(found["digest"].encode() + labels.numpy().tobytes()).hexdigest()
    return ImageStore(pixels, labels, found["moments"], digest)


def _read_one(files: Sequence[str], framing: Framing, row: int) -> np.ndarray:
    return read_image(files[row], framing)


def _read_all(photos: Photos, framing: Framing, out: BinaryIO | None) -> dict[str, Any]:
    def read(file: str) -> tuple[np.ndarray, bytes] | UserError:
        try:
            return read_image(file, framing), hashlib.sha256(Path(file).read_bytes()).digest()
        except UserError as error:
            return error

    files = photos.files
    moments, digest = torch.empty(len(files), 2, 3), hashlib.sha256()
    results = in_parallel(read, files)
    bar = progress(f"Reading {len(files):,} photos in {photos.folder}", iterable=results, total=len(files))
    for row, result in enumerate(bar):
        if isinstance(result, UserError):  # a few at once save the user some rounds
            faults = [result, *islice((each for each in results if isinstance(each, UserError)), FAULTS_NAMED - 1)]
            lines = [str(fault).partition("\n")[0] for fault in faults]
            raise UserError("\n".join([*lines, f"Replace or remove {'them' if len(lines) > 1 else 'it'}."]))
        pixels, content = result
        step = 1 + framing.size // 64  # a sample of the pixels gives the statistics, and leaves the cores to decoding
        moments[row] = moments_of(torch.tensor(pixels[None, ::step, ::step]).permute(0, 3, 1, 2))[0]
        digest.update(content)
        if out:
            out.write(pixels.data)
    return {"moments": moments, "digest": digest.hexdigest()}
