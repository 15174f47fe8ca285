"""A collection of games from files, folders and archives, encoded once into the cache."""

import lzma
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import numpy as np
import torch
from torch import Tensor

from datamodules.cache import Entry, Rows
from datamodules.errors import UserError, require
from datamodules.go.codec import PACKED
from datamodules.progress import progress
from datamodules.user_files import files_below, is_hidden, limit_unpacked
from datamodules.workers import in_parallel

TARS = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
FAULTS = {
    "other_size": "on another board size",
    "illegal": "with an illegal move",
    "edited": "with stones added in mid-game",
    "unreadable": "unreadable",
    "empty": "without moves",
    "repeated": "repeated",
}


@dataclass(frozen=True)
class Collection:
    """Games in the order of their hashes, which is a fixed shuffle that does not depend on the files' names."""

    positions: Rows  # (N, 361, 6)
    moves: Tensor  # (N,)
    lengths: Tensor  # (games,): the positions of each
    digests: Tensor  # (games, 32)
    left_out: dict[str, int]
    examples: dict[str, str]  # of each kind of fault

    @classmethod
    def at(cls, path: Path) -> "Collection":
        """The games in a file, an archive, or a folder of either."""
        files = files_below(path, (".sgf", ".zip", *TARS)) if path.is_dir() else [str(path)]
        require(files, f"{path} holds no .sgf files, and no .zip or .tar archive.")
        positions, found = Entry("go", files, str(path)).load_rows(PACKED, lambda out: _encode(path, files, out))
        return cls(positions, **found)

    def rows_of(self, games: Tensor) -> Tensor:
        """The positions of some games."""
        chosen = torch.zeros(len(self.lengths), dtype=torch.bool).index_fill(0, games, True)
        return chosen.repeat_interleave(self.lengths).nonzero()[:, 0]


def describe(left_out: dict[str, int], examples: dict[str, str]) -> list[str]:
    """A line on each kind of game that was left out."""
    return [f"Left out: {count:,} {FAULTS[kind]}, such as {examples[kind]}." for kind, count in left_out.items()]


def _encode(path: Path, files: list[str], out: BinaryIO) -> dict[str, Any]:
    from datamodules.go import sgf  # loads numba, which a warm cache does not need

    games: dict[bytes, sgf.Game] = {}
    left_out: Counter[str] = Counter()
    examples: dict[str, str] = {}
    records = (record for file in files for record in _records(file, sgf.MAX_BYTES + 1))
    for name, content in progress(f"Reading the games in {path}", iterable=records, unit=" files"):
        for game in sgf.games_in(content):
            if isinstance(game, sgf.Game) and game.cells.any() and games.setdefault(game.digest(), game) is game:
                continue
            kind, detail = game if isinstance(game, sgf.Fault) else ("repeated" if game.cells.any() else "empty", "")
            left_out[kind] += 1
            examples.setdefault(kind, f"{name}: {detail}" if detail else name)
    require(games, "\n".join([f"{path} holds no usable game.", *describe(left_out, examples)[:4]]))
    digests = sorted(games)
    moves = [games[digest].moves() for digest in digests]
    encoded = in_parallel(sgf.Game.positions, map(games.__getitem__, digests))
    for positions in progress(f"Encoding {sum(map(len, moves)):,} positions", iterable=encoded, total=len(games)):
        out.write(positions.data)
    return {
        "moves": torch.from_numpy(np.concatenate(moves).astype(np.int16)),
        "lengths": torch.tensor([len(each) for each in moves]),
        "digests": torch.frombuffer(bytearray(b"".join(digests)), dtype=torch.uint8).view(-1, 32),
        "left_out": dict(left_out),
        "examples": examples,
    }


def _records(file: str, limit: int) -> Iterator[tuple[str, bytes]]:
    """The name of each SGF file in it, and at most `limit` of its bytes. Nothing is unpacked onto the disk."""

    def is_game(member: str) -> bool:
        return member.lower().endswith(".sgf") and not any(map(is_hidden, PurePosixPath(member).parts))

    try:
        if file.lower().endswith(".zip"):
            with zipfile.ZipFile(file) as zipped:
                limit_unpacked(file, sum(member.file_size for member in zipped.infolist()))
                for name in filter(is_game, zipped.namelist()):
                    with zipped.open(name) as member:
                        yield f"{file}/{name}", member.read(limit)
        elif file.lower().endswith(TARS):
            with tarfile.open(file) as tar:
                for each in tar:
                    limit_unpacked(file, each.offset_data + each.size)
                    if each.isfile() and is_game(each.name) and (content := tar.extractfile(each)):
                        yield f"{file}/{each.name}", content.read(min(limit, each.size))
        else:
            with Path(file).open("rb") as plain:
                yield file, plain.read(min(limit, Path(file).stat().st_size))
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError) as error:
        raise UserError(f"Cannot read {file}: {str(error).splitlines()[0]}\nReplace or remove it.") from error
