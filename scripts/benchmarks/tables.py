"""The preparation of a large table. As a script, it is one contender: `ours|theirs FILE`."""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

from benchmarks import made_up
from benchmarks.measure import Line, in_turns, script

ROWS = 1_000_000


def ours(path: str) -> float:
    from datamodules import Table

    start, data = perf_counter(), Table(path, "y")
    data.dictate({"target": "number"})
    data.train_dataloader(), data.val_dataloader(), data.test_dataloader()
    return perf_counter() - start


def theirs(path: str) -> float:
    """The steps of the textbook's chapter on house prices."""
    import torch

    start, frame = perf_counter(), pd.read_csv(path).drop(columns=["id", "y"])
    numeric = frame.select_dtypes("number").columns
    frame[numeric] = frame[numeric].apply(lambda x: (x - x.mean()) / x.std()).fillna(0)
    torch.tensor(pd.get_dummies(frame, dummy_na=True).to_numpy(np.float32))
    return perf_counter() - start


def large_table(rounds: int) -> Iterator[Line]:
    """From a CSV file to tensors: a million rows of ten numbers, one with gaps, and four columns of 30 categories."""
    with tempfile.TemporaryDirectory() as folder:
        file = made_up.table(Path(folder), ROWS)
        names = {"Table": "ours", "the textbook's pandas": "theirs"}
        results = in_turns({name: partial(script, "tables", who, file) for name, who in names.items()}, rounds, "s")
    for name, result in results.items():
        ratio = f"{result['s'] / results['Table']['s']:.2f}x" * (name != "Table")
        yield Line(name, f"{result['s']:.1f} s", ratio, peak=result["peak"])


BENCHMARKS: dict[str, Callable[[int], Iterator[Line]]] = {"large-table": large_table}

if __name__ == "__main__":
    print(json.dumps({"s": globals()[sys.argv[1]](sys.argv[2])}))
