"""Where data lives, and how a file is replaced without ever being half written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path


def data_dir() -> Path:
    """The folder of raw data. It may be read-only."""
    return _folder("ZOO_DATA_DIR", "data")


def cache_dir() -> Path:
    """The folder of everything derived from raw data. It may be deleted at any time."""
    return _folder("ZOO_CACHE_DIR", "cache")


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or user_cache_path("lightning-zoo") / default).expanduser()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write a text file atomically."""
    with replacing(path) as file:
        file.write(text.encode())
