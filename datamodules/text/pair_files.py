"""Sentence pairs from a tab-separated file, or from two files whose lines match."""

from pathlib import Path

from datamodules.errors import UserError, require
from datamodules.text.files import lines, unquoted

Pair = tuple[str, str]
HEADERS = (("source", "target"), ("src", "tgt"), ("src", "trg"))


def _cell(text: str) -> str:
    return text.replace("\ufeff", "").strip()


def from_table(path: Path, encoding: str) -> list[Pair]:
    """The first two columns of each line. A missing side comes back empty."""
    pairs: list[Pair] = []
    widest = 0
    for number, line in enumerate(lines(path, encoding), 1):
        cells = [_cell(cell) for cell in line.rstrip().split("\t")]
        if (widest := max(widest, len(cells))) > 3:
            raise UserError(f"Line {number} of {path} has {widest} columns.\nKeep only the source and the target.")
        pair = cells[0], cells[1] if len(cells) > 1 else ""
        is_title = not pairs and (not all(pair) or tuple(cell.strip('"').lower() for cell in pair) in HEADERS)
        if any(pair) and not is_title:
            pairs.append(pair)
    require(
        pairs,
        f"{path} has no line with two sentences and a tab between them.\n"
        "Separate the columns by tabs, or give the translations' own file by --data.target_path.",
    )
    numbered = widest == 3 and len(pairs) > 1 and all(source.isdecimal() for source, _ in pairs[1:])
    require(not numbered, f"The first column of {path} holds row numbers.\nRemove it.")
    cells = unquoted([cell for pair in pairs for cell in pair])
    return list(zip(cells[::2], cells[1::2], strict=True))


def from_aligned(source: Path, target: Path, encoding: str) -> list[Pair]:
    """Line n of one file with line n of the other. A missing side comes back empty."""
    sides = [[_cell(line) for line in lines(path, encoding)] for path in (source, target)]
    for side in sides:
        while side and not side[-1]:
            side.pop()
    filled = [[line for line in side if line] for side in sides]
    if len(sides[0]) != len(sides[1]):  # then blank lines cannot be missing sentences
        require(
            len(filled[0]) == len(filled[1]),
            f"The files are not aligned: {source} has {len(filled[0]):,} sentences and {target} has "
            f"{len(filled[1]):,}.\nEach line needs its translation on the same line of the other file.",
        )
        sides = filled
    pairs = [pair for pair in zip(*sides, strict=True) if any(pair)]
    require(
        len(filled[0]) != len(filled[1]) or len(pairs) == len(filled[0]),
        f"{source} and {target} have blank lines in different places, so it is unclear which sentences belong "
        "together.\nDelete the stray blank lines, and both sides of each incomplete pair.",
    )
    return pairs
