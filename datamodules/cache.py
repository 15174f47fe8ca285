"""Decode once: tensors derived from raw files, memory-mapped from the cache folder."""

import hashlib
import math
import mmap
import os
import pickle
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch
from filelock import FileLock
from torch import Tensor

from datamodules.storage import cache_dir, replacing

LAYOUT = 1  # part of every key: raise it when the content of an entry changes
Sources = Sequence[str | Path]


class Entry:
    """The place in the cache of what some files give under some options. A changed file changes the place."""

    def __init__(self, name: str, sources: Sources, options: object) -> None:
        stamps = hashlib.sha256()
        for source in sources:
            status = os.stat(source)  # noqa: PTH116  (a Path for each of a million photos takes seconds)
            stamps.update(repr((os.fspath(source), status.st_size, status.st_mtime_ns)).encode())
        self.family = f"{name}-{hashlib.sha256(repr((LAYOUT, options)).encode()).hexdigest()[:8]}"
        self.path = cache_dir() / f"{self.family}-{stamps.hexdigest()[:16]}.pt"
        self.rows = self.path.with_suffix(".rows")

    def load(self, build: Callable[[], dict[str, Any]], is_whole: Callable[[Any], bool] = bool) -> dict[str, Any]:
        """What `build` returns. It runs only if the entry is missing or damaged, and then older states are deleted."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_name(f"{self.family}.lock")):
            with suppress(OSError, RuntimeError, pickle.UnpicklingError):
                if is_whole(content := self._open()):
                    return content
            for outdated in self.path.parent.glob(f"{self.family}-*"):
                with suppress(OSError):  # Windows keeps a file that another run has open
                    outdated.unlink()
            content = build()
            with replacing(self.path) as file:
                torch.save(content, file)
            del content
            return self._open()

    def _open(self) -> dict[str, Any]:
        return torch.load(self.path, mmap=True, weights_only=True)

    def load_rows(self, shape: tuple[int, ...], write: Callable[[BinaryIO], dict[str, Any]]) -> tuple["Rows", Any]:
        """The bytes that `write` puts into a file, as rows of a shape, and what it returns."""

        def build() -> dict[str, Any]:
            with replacing(self.rows) as file:
                return write(file) | {"bytes": file.tell()}

        content = self.load(build, lambda content: self.rows.stat().st_size == content.get("bytes"))
        return Rows(self.rows, (content.pop("bytes") // math.prod(shape), *shape)), content


def cached(name: str, sources: Sources, build: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """What `build` returns. It runs again only when a source file changes or the entry is damaged."""
    return Entry(name, sources, [os.fspath(source) for source in sources[:1]]).load(build)


class Rows:
    """A file of equal rows of bytes. It is mapped for one gather at a time, so a process never holds much of it."""

    def __init__(self, path: Path, shape: tuple[int, ...]) -> None:
        self.path, self.shape = path, shape
        self._file = path.open("rb")  # stays readable if the cache is deleted
        weakref.finalize(self, self._file.close)

    def __getitem__(self, rows: Tensor) -> Tensor:
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            return torch.from_numpy(np.frombuffer(mapped, np.uint8).reshape(self.shape).take(rows.numpy(), 0))

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self.path, self.shape)
