"""Decode once: tensors derived from raw files, memory-mapped from the cache folder."""

import hashlib
import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock

from datamodules.storage import cache_dir, replacing

LAYOUT = 1  # part of every key: raise it when the content of an entry changes


def cached(name: str, sources: Sequence[Path], build: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """What `build` returns. It runs again only when a source file changes or the entry is damaged."""
    stamps = [(str(source.resolve()), source.stat().st_size, source.stat().st_mtime_ns) for source in sources]
    key = hashlib.sha256(repr((LAYOUT, stamps)).encode()).hexdigest()[:16]
    path = cache_dir() / f"{name}-{key}.pt"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        with suppress(OSError, RuntimeError, pickle.UnpicklingError):
            return _open(path)
        with replacing(path) as file:
            torch.save(build(), file)
        return _open(path)


def _open(path: Path) -> dict[str, Any]:
    return torch.load(path, mmap=True, weights_only=True)
