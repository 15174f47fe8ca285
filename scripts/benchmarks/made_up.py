"""Random files of any size in each format that users bring. Each function fills a folder with so many samples."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

rng = np.random.default_rng(0)
WORDS = np.array(["".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), rng.integers(2, 9))) for _ in range(500)])


def _sentences(count: int) -> list[str]:
    return [" ".join(WORDS[rng.integers(len(WORDS), size=length)]) for length in rng.integers(3, 20, count)]


def _lines(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def questions(folder: Path, count: int) -> Path:
    """A sentence on each line."""
    return _lines(folder / "sentences.txt", _sentences(count))


def pairs(folder: Path, count: int) -> Path:
    return _lines(folder / "pairs.tsv", [f"{line}\t{line[::-1]}" for line in _sentences(count)])


def reviews(folder: Path, count: int) -> Path:
    return _lines(folder / "reviews.csv", ["text,label", *(f"{line},{len(line) % 3}" for line in _sentences(count))])


def treebank(folder: Path, count: int) -> Path:
    def rows(line: str) -> str:
        words = enumerate(line.split(), 1)
        return "".join(f"{i}\t{word}\t_\t{('NOUN', 'VERB')[len(word) % 2]}\t_\t_\t0\t_\t_\t_\n" for i, word in words)

    return _lines(folder / "train.conllu", [rows(line) for line in _sentences(count)])


def table(folder: Path, count: int) -> Path:
    """Ten numbers, one with gaps, four columns of 30 categories, and `y`."""
    frame = pd.DataFrame(rng.normal(size=(count, 11)).round(4), columns=[*"abcdefghij", "y"])
    frame["a"] = frame["a"].where(frame["a"] < 1)
    frame = frame.assign(**{name: rng.choice([f"kind {i}" for i in range(30)], count) for name in "klmn"})
    frame.to_csv(folder / "table.csv", index_label="id")
    return folder / "table.csv"


def graph(folder: Path, count: int) -> Path:
    """Nodes with 32 features, and ten times as many edges."""
    nodes = pd.DataFrame(rng.normal(size=(count, 32)).round(4)).add_prefix("x")
    nodes.assign(label=rng.integers(7, size=count)).to_csv(folder / "nodes.csv", index_label="id")
    edges = pd.DataFrame(rng.integers(count, size=(10 * count, 2)), columns=["source", "target"])
    edges.to_csv(folder / "edges.csv", index=False)
    return folder


def photos(folder: Path, count: int) -> Path:
    for i in range(count):
        (folder / str(i % 10)).mkdir(exist_ok=True)
        blotches = Image.fromarray(rng.integers(256, size=(12, 16, 3), dtype=np.uint8))
        blotches.resize((320, 240)).save(folder / str(i % 10) / f"{i}.jpg")
    return folder


def vectors(folder: Path, count: int) -> Path:
    for i in range(count):
        np.save(folder / f"{i}.npy", rng.normal(size=(rng.integers(20, 80), 40)).astype(np.float32))
    _lines(folder / "labels.csv", ["file,label", *(f"{i}.npy,{i % 5}" for i in range(count))])
    return folder


def games(folder: Path, count: int) -> Path:
    """Sixty stones, of which none touches another, so that every move is legal."""
    points = [f"{chr(97 + row)}{chr(97 + column)}" for row in range(19) for column in range(row % 2, 19, 2)]
    for i in range(count):
        moves = "".join(f";{'BW'[turn % 2]}[{point}]" for turn, point in enumerate(rng.choice(points, 60, False)))
        (folder / f"{i}.sgf").write_text(f"(;SZ[19]{moves})")
    return folder
