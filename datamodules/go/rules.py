"""The rules of Go, and reading ladders, compiled by numba.

A board is a flat array of 21x21 cells with an edge all round. `work` is scratch space from `new_work`.
"""

import numpy as np
from numba import njit
from numpy import ndarray

from datamodules.go.codec import SIDE

ROW = SIDE + 2
CELLS = ROW * ROW
EMPTY, BLACK, WHITE, EDGE = 0, 1, -1, 2  # the opponent of a colour is its negative
NOWHERE = 0  # a cell of the edge: a pass, or no ko
ILLEGAL = -1
NEIGHBOURS, DIAGONALS = (-ROW, -1, 1, ROW), (-ROW - 1, -ROW + 1, ROW - 1, ROW + 1)
STONES, FREE, SEEN, PREY = 0, 1, 2, 3  # the rows of `work`
LADDER_DEPTH, LADDER_BREADTH, LADDER_MOVES = 160, 16, 5000  # a search that needs more counts as lost

compiled = njit(cache=True, nogil=True)


def new_board() -> ndarray:
    """An empty board."""
    return np.pad(np.zeros((SIDE, SIDE), np.int8), 1, constant_values=EDGE).ravel()


@compiled
def cell_of(point: int) -> int:
    """Where a point from 0 to 360 is on a board."""
    return (point // SIDE + 1) * ROW + point % SIDE + 1


@compiled
def new_work() -> ndarray:
    return np.zeros((4, CELLS), np.int64)


@compiled
def chain(board: ndarray, cell: int, work: ndarray) -> tuple[int, int]:
    """The numbers of stones and liberties of the chain at a cell, which `work[STONES]` and `work[FREE]` list."""
    stones, liberties, done = 1, 0, 0
    work[SEEN, NOWHERE] += 1  # a new mark for each call, so that none needs clearing
    mark = work[SEEN, cell] = work[SEEN, NOWHERE]
    work[STONES, 0] = cell
    while done < stones:
        for offset in NEIGHBOURS:
            near = work[STONES, done] + offset
            if work[SEEN, near] != mark:
                work[SEEN, near] = mark
                if board[near] == EMPTY:
                    work[FREE, liberties] = near
                    liberties += 1
                elif board[near] == board[cell]:
                    work[STONES, stones] = near
                    stones += 1
        done += 1
    return stones, liberties


@compiled
def play(board: ndarray, cell: int, colour: int, ko: int, work: ndarray) -> tuple[int, int]:
    """Make a move. Gives the stones that it takes, or ILLEGAL, and the cell that a ko now forbids."""
    if board[cell] != EMPTY or cell == ko:
        return ILLEGAL, ko
    board[cell] = colour
    taken, last = 0, NOWHERE
    for offset in NEIGHBOURS:
        if board[cell + offset] == -colour:
            stones, liberties = chain(board, cell + offset, work)
            if liberties == 0:
                for i in range(stones):
                    board[work[STONES, i]] = EMPTY
                taken, last = taken + stones, cell + offset
    stones, liberties = chain(board, cell, work)
    if liberties == 0:
        board[cell] = EMPTY
        return ILLEGAL, ko
    return taken, last if taken == 1 and stones == 1 and liberties == 1 else NOWHERE


@compiled
def first_illegal(start: ndarray, cells: ndarray, colours: ndarray) -> int:
    """The number, from 1, of a game's first illegal move, or 0."""
    board, work, ko = start.copy(), new_work(), NOWHERE
    for turn in range(len(cells)):
        taken, ko = (0, NOWHERE) if cells[turn] == NOWHERE else play(board, cells[turn], colours[turn], ko, work)
        if taken == ILLEGAL:
            return turn + 1
    return 0


@compiled
def is_eye(board: ndarray, cell: int, colour: int) -> bool:
    """Whether a colour surrounds a cell, and the opponent has at most one of its corners; none at the edge."""
    for offset in NEIGHBOURS:
        if board[cell + offset] != colour and board[cell + offset] != EDGE:
            return False
    lost, at_edge = 0, False
    for offset in DIAGONALS:
        lost += board[cell + offset] == -colour
        at_edge |= board[cell + offset] == EDGE
    return lost + at_edge < 2


@compiled
def ways_out(board: ndarray, prey: int, work: ndarray, moves: ndarray) -> int:
    """List the moves for a chain in atari, and give their number: to extend, or to take a neighbour in atari."""
    stones, _ = chain(board, prey, work)
    moves[0], count = work[FREE, 0], 1
    work[PREY, :stones] = work[STONES, :stones]
    for i in range(stones):
        for offset in NEIGHBOURS:
            near = work[PREY, i] + offset
            if board[near] == -board[prey] and chain(board, near, work)[1] == 1 and count < len(moves):
                moves[count] = work[FREE, 0]
                count += moves[count] not in moves[:count]
    return count


@compiled
def wins_ladder(board: ndarray, prey: int, move: int, colour: int, ko: int, work: ndarray) -> bool:
    """Whether a move wins the ladder against the chain at `prey`, or for it if that chain is the mover's.

    The hunter plays on one of the chain's two liberties; the chain is free once it has three. This is a depth-first
    search: a move wins if every answer to it loses.
    """
    boards, moves = np.empty((LADDER_DEPTH + 1, CELLS), np.int8), np.empty((LADDER_DEPTH + 1, LADDER_BREADTH), np.int64)
    kos, untried = np.empty(LADDER_DEPTH + 1, np.int64), np.empty(LADDER_DEPTH + 1, np.int64)
    depth = 0
    boards[0], moves[0, 0], kos[0], untried[0] = board, move, ko, 1
    for _ in range(LADDER_MOVES):
        if depth < 0 or depth == LADDER_DEPTH:
            break
        if untried[depth] == 0:  # this player has lost, so the move before has won, and the one before that has failed
            depth -= 2
            continue
        untried[depth] -= 1
        mover, after = colour if depth % 2 == 0 else -colour, boards[depth + 1]
        after[:] = boards[depth]
        taken, kos[depth + 1] = play(after, moves[depth, untried[depth]], mover, kos[depth], work)
        if taken == ILLEGAL:
            continue
        if mover != board[prey]:
            untried[depth + 1] = ways_out(after, prey, work, moves[depth + 1])
        else:
            liberties = chain(after, prey, work)[1]
            if liberties < 2:
                continue
            moves[depth + 1, :2], untried[depth + 1] = work[FREE, :2], 2 if liberties == 2 else 0
        depth += 1
    return depth == -1
