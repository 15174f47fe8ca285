"""From a game's record to a network's input. Points are numbered row by row, from A19 (0) to T1 (360)."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from datamodules.codec import Codec
from datamodules.errors import UserError, require
from datamodules.user_files import files_below

SIDE, POINTS, PLANES = 19, 361, 48
PACKED = (POINTS, PLANES // 8)  # a position's shape in bytes
COLUMNS = "ABCDEFGHJKLMNOPQRST"

# The planes of Silver et al. 2016, as the player to move sees them. A count has eight: the last is "or more".
OWN, OPPONENT, VACANT, ONES = 0, 1, 2, 3
AGE, LIBERTIES = 4, 12  # from 1: the turns since a stone was played; the liberties of its chain
CAPTURE_SIZE = 20  # from 0: the stones that a move here would take
SELF_ATARI_SIZE, LIBERTIES_AFTER = 28, 36  # from 1: the stones that it would leave in atari; its chain's liberties
LADDER_CAPTURE, LADDER_ESCAPE, SENSIBLE, ZEROS = 44, 45, 46, 47


@cache
def symmetries() -> Tensor:
    """`(8, 361)`: for each turn and mirror image of the board, which point comes to stand at each place."""
    with torch.inference_mode(False):
        board = torch.arange(POINTS).view(SIDE, SIDE)
        return torch.stack([each.rot90(turns).flatten() for each in (board, board.T) for turns in range(4)])


@dataclass(frozen=True)
class GoCodec(Codec):
    """The 48 planes of a 19x19 position, and the names of the points. There is nothing to fit."""

    kind = "Go"

    @property
    def classes(self) -> tuple[str, ...]:
        """A19 to T1."""
        return tuple(f"{column}{row}" for row in range(SIDE, 0, -1) for column in COLUMNS)

    def sizes(self) -> dict[str, Any]:
        return {"num_classes": POINTS}

    def find_inputs(self, given: str) -> list[str]:
        if _is_text(given):
            return [given]
        path = Path(given).expanduser()
        require(path.exists(), f"{path} does not exist. Give an SGF file, a folder of them, or SGF text.")
        found = files_below(path, [".sgf"]) if path.is_dir() else [str(path)]
        require(found, f"{path} holds no .sgf files.")
        return found

    def encode(self, packed: Tensor) -> Tensor:
        """Turn `(B, 361, 6)` bytes into `(B, 48, 19, 19)` floats."""
        bits = np.unpackbits(packed.numpy().reshape(-1), bitorder="little")
        return torch.from_numpy(bits).view(-1, SIDE, SIDE, PLANES).float().permute(0, 3, 1, 2)

    def read(self, records: Sequence[str | os.PathLike[str]]) -> Tensor:
        """The position at the end of each game's main line, from SGF files or text."""
        from datamodules.go import sgf  # loads numba

        positions = []
        for record in map(str, records):
            name = "The SGF text" if _is_text(record) else record
            try:
                games = list(sgf.games_in(record.encode() if _is_text(record) else sgf.read_file(record)))
            except OSError as error:
                raise UserError(f"Cannot read {record}: {error.strerror}.") from error
            require(len(games) == 1, f"{name} holds {len(games)} games.\nGive one position to a file.")
            if isinstance(game := games[0], sgf.Fault):
                raise UserError(f"{name} cannot be used: {game.detail}.")
            positions.append(game.last_position())
        return self.encode(torch.from_numpy(np.stack(positions)))


def _is_text(record: str) -> bool:
    return "".join(record[:20].split()).startswith("(;")
