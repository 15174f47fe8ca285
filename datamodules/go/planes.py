"""AlphaGo's 48 planes. A position is 361 integers, with a bit for each plane."""

import numpy as np
from numpy import ndarray

from datamodules.go import codec
from datamodules.go.codec import PACKED, POINTS
from datamodules.go.rules import (
    CELLS,
    EMPTY,
    FREE,
    ILLEGAL,
    LADDER_BREADTH,
    NOWHERE,
    STONES,
    cell_of,
    chain,
    compiled,
    is_eye,
    new_work,
    play,
    ways_out,
    wins_ladder,
)


def positions(start: ndarray, cells: ndarray, colours: ndarray, wanted: ndarray) -> ndarray:
    """`(N, 361, 6)` bytes: the positions before the `wanted` moves of a legal game."""
    bits = _replay(start, cells, colours, wanted).astype("<i8", copy=False)
    return np.ascontiguousarray(bits[:, :, None].view(np.uint8)[:, :, : PACKED[1]])


@compiled
def _replay(start: ndarray, cells: ndarray, colours: ndarray, wanted: ndarray) -> ndarray:
    board, work, ko = start.copy(), new_work(), NOWHERE
    played = np.full(CELLS, -8)  # the turn of each stone; those that were set up count as old
    bits, row = np.empty((wanted.sum(), POINTS), np.int64), 0
    for turn in range(len(cells)):
        if wanted[turn]:
            planes = _planes(board, turn - played, colours[turn], ko, work)
            for point in range(POINTS):
                bits[row, point] = planes[cell_of(point)]
            row += 1
        ko = NOWHERE if cells[turn] == NOWHERE else play(board, cells[turn], colours[turn], ko, work)[1]
        played[cells[turn]] = turn
    return bits


@compiled
def _one_hot(first_plane: int, index: int) -> int:
    return 1 << (first_plane + min(index, 7))


@compiled
def _planes(board: ndarray, age: ndarray, colour: int, ko: int, work: ndarray) -> ndarray:
    planes, trial = np.zeros(CELLS, np.int64), board.copy()
    for point in range(POINTS):
        cell = cell_of(point)
        if board[cell] == EMPTY:
            planes[cell] |= 1 << codec.VACANT | 1 << codec.ONES | _move(board, trial, cell, colour, ko, work)
        elif planes[cell] == 0:  # the first stone of its chain
            stones, liberties = chain(board, cell, work)
            shared = 1 << (codec.OWN if board[cell] == colour else codec.OPPONENT) | 1 << codec.ONES
            shared |= _one_hot(codec.LIBERTIES, max(0, liberties - 1))
            for stone in work[STONES, :stones]:
                planes[stone] = shared | _one_hot(codec.AGE, age[stone] - 1)
            if liberties == (1 if board[cell] == colour else 2):
                _ladders(board, cell, colour, ko, work, planes)
    return planes


@compiled
def _move(board: ndarray, trial: ndarray, cell: int, colour: int, ko: int, work: ndarray) -> int:
    """The planes that say what a move would do. `trial` is a copy of the board, and is left as one."""
    taken, _ = play(trial, cell, colour, ko, work)
    if taken == ILLEGAL:
        return 0
    stones, liberties = chain(trial, cell, work)
    trial[cell] = EMPTY
    if taken:
        trial[:] = board
    bits = _one_hot(codec.CAPTURE_SIZE, taken) | _one_hot(codec.LIBERTIES_AFTER, liberties - 1)
    bits |= _one_hot(codec.SELF_ATARI_SIZE, stones - 1) if liberties == 1 else 0
    return bits if is_eye(board, cell, colour) else bits | 1 << codec.SENSIBLE


@compiled
def _ladders(board: ndarray, prey: int, colour: int, ko: int, work: ndarray, planes: ndarray) -> None:
    """Mark the moves that save an own chain in atari, or that catch an opponent's chain with two liberties."""
    moves = np.empty(LADDER_BREADTH, np.int64)
    moves[:2] = work[FREE, :2]
    count, plane = 2, codec.LADDER_CAPTURE
    if board[prey] == colour:
        count, plane = ways_out(board, prey, work, moves), codec.LADDER_ESCAPE
    for move in moves[:count]:
        if wins_ladder(board, prey, move, colour, ko, work):
            planes[move] |= 1 << plane
