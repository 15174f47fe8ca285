"""Reading the main line of games in SGF."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sgfmill import sgf, sgf_grammar

from datamodules.go import planes, rules
from datamodules.go.codec import SIDE, GoCodec
from datamodules.go.rules import BLACK, EMPTY, NOWHERE, WHITE

MAX_BYTES = 64 * 2**20  # of one SGF file
MAX_MOVES = 2000
COLOURS = {"b": BLACK, "w": WHITE}
# In Shift-JIS, GBK and Big5 a character's second byte can be `\` or `]`. No text is needed here, so after any byte
# outside ASCII, a bracket ends its value if and only if SGF goes on behind it.
BRACKET_IN_TEXT = re.compile(rb"[\x80-\xff]\\?\](?P<end>(?=\s*(?:[A-Za-z]+\s*\[|[\[;()])))?")


class Fault(NamedTuple):
    """Why a game is left out: the `kind` under which it is counted, and the `detail`."""

    kind: str
    detail: str


@dataclass(frozen=True)
class Game:
    """A legal game: the board as it was set up, each turn's cell and colour, and who is to move at the end."""

    start: np.ndarray
    cells: np.ndarray
    colours: np.ndarray
    to_move: int

    def digest(self) -> bytes:
        """The same for copies of a game, whatever they say about it."""
        return hashlib.sha256(self.start.tobytes() + self.cells.astype("<i2").tobytes()).digest()

    def moves(self) -> np.ndarray:
        """The points that were played. Passes are no samples."""
        return _points(self.cells[self.cells != NOWHERE])

    def positions(self) -> np.ndarray:
        """The packed planes before each of those moves."""
        return planes.positions(self.start, self.cells, self.colours, self.cells != NOWHERE)

    def last_position(self) -> np.ndarray:
        """The packed planes after the last turn."""
        cells, colours = np.append(self.cells, np.int16(NOWHERE)), np.append(self.colours, np.int8(self.to_move))
        return planes.positions(self.start, cells, colours, np.arange(len(cells)) == len(self.cells))[0]


def read_file(path: str) -> bytes:
    """A file's bytes, or enough of them to show that it is too long."""
    with Path(path).open("rb") as file:
        return file.read(min(MAX_BYTES, Path(path).stat().st_size) + 1)


def games_in(content: bytes) -> Iterator[Game | Fault]:
    """Each game of a file, or why it cannot be used."""
    if len(content) > MAX_BYTES:
        yield Fault("unreadable", f"it has more than {MAX_BYTES // 2**20} MB")
        return
    content = content.decode(json.detect_encoding(content), "replace").encode()
    content = BRACKET_IN_TEXT.sub(lambda match: b"?" if match["end"] is None else b"?]", content)
    try:
        trees = sgf_grammar.parse_sgf_collection(content)
    except ValueError as error:
        yield Fault("unreadable", f"it is not whole SGF ({error})")
        return
    for tree in trees:
        try:
            yield _game(tree)
        except ValueError:
            yield Fault("unreadable", "a move, a stone or the board's size is malformed")


def _game(tree: Any) -> Game | Fault:
    about = tree.sequence[0]
    size = about.pop("SZ", [b"19"])[0].decode().strip()
    if size not in ("19", "19:19") or about.get("GM", [b"1"])[0].strip() != b"1":
        return Fault("other_size", f"it is not Go on 19x19 but has the size {size}")
    record = sgf.Sgf_game.from_coarse_game_tree(tree, override_encoding="UTF-8")
    cells: list[int] = []
    colours: list[int] = []
    board, to_move = rules.new_board(), None
    for node in record.main_sequence_iter():
        for name in {"B", "W", "AB", "AW", "AE"}.intersection(node.properties()):  # a wrapped line may cut a point
            node.set_raw_list(name, [b"".join(value.split()) for value in node.get_raw_list(name)])
        if node.has_setup_stones():
            if any(cells):
                return Fault("edited", "stones are added or removed in mid-game")
            for points, content in zip(node.get_setup_stones(), (BLACK, WHITE, EMPTY), strict=True):
                board[[_cell(point) for point in points]] = content
        colour, move = node.get_move()
        if colour:
            if colours[-1:] == [COLOURS[colour]]:  # records leave out the pass before a player fills the last ko
                cells.append(NOWHERE)
                colours.append(-colours[-1])
            cells.append(_cell(move) if move else NOWHERE)
            colours.append(COLOURS[colour])
            to_move = -colours[-1]
        elif node.has_property("PL"):
            to_move = COLOURS.get(node.get_raw("PL").decode().lower(), to_move)
    stones = about.get("HA", [b""])[0].strip()
    if stones.isdigit() and 2 <= int(stones) <= 9 and colours[:1] != [BLACK]:
        if BLACK not in board:  # some servers leave the fixed points unsaid
            board[[_cell(point) for point in _handicap(int(stones))]] = BLACK
        to_move = to_move or WHITE
    if len(cells) > MAX_MOVES:
        return Fault("unreadable", f"it has more than {MAX_MOVES:,} moves")
    game = Game(board, np.array(cells, np.int16), np.array(colours, np.int8), to_move or BLACK)
    if turn := rules.first_illegal(game.start, game.cells, game.colours):
        return Fault("illegal", f"{GoCodec().classes[_points(game.cells[turn - 1])]} on turn {turn} is illegal")
    return game


def _handicap(stones: int) -> list[tuple[int, int]]:
    """The Go Text Protocol's points: corners, then sides, and from five on an odd stone in the centre."""
    centre = stones > 4 and stones % 2
    return [(3, 3), (15, 15), (15, 3), (3, 15), (9, 3), (9, 15), (3, 9), (15, 9)][: stones - centre] + [(9, 9)] * centre


def _cell(point: tuple[int, int]) -> int:
    row, column = point  # sgfmill counts rows from the bottom
    return (SIDE - row) * rules.ROW + column + 1


def _points(cells: Any) -> Any:
    row, column = np.divmod(cells, rules.ROW)
    return (row - 1) * SIDE + column - 1
