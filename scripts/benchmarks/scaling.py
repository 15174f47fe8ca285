"""Each reader with a model of its family, on some data and on ten times as much. As a script: `READER FOLDER`."""

import gc
import json
import os
import resource
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from benchmarks import made_up
from benchmarks.launch import PEAK_UNIT
from benchmarks.measure import Line, Result, script


class Case(NamedTuple):
    """The models are small, so that a reader's cost shows."""

    make: Callable[[Path, int], Path]
    samples: int
    flags: str
    questions: int = 0  # sentences to predict; without them, the training files are predicted


CASES = {
    "ImageFolder": Case(made_up.photos, 600, "ConvNet --model.widths [8,16] --data.image_size 48"),
    "GoGames": Case(made_up.games, 40, "AlphaGoPolicy --model.depth 2 --model.width 0.05"),
    "Table": Case(made_up.table, 100_000, "MLPRegressor --model.hidden [32] --data.target y --data.batch_size 1000"),
    "TextFile": Case(made_up.questions, 8000, "GRU --model.hidden 32 --data.batch_size 100", 20),
    "ParallelText": Case(made_up.pairs, 3000, "Seq2Seq --model.hidden 32 --model.embedding 32", 100),
    "LabelledText": Case(made_up.reviews, 10_000, "BiRNNClassifier --model.hidden 32 --model.embedding 32", 3000),
    "CoNLLU": Case(made_up.treebank, 5000, "SelfAttentionTagger --model.width 32 --model.layers 1", 2000),
    "VectorSequences": Case(made_up.vectors, 2000, "SelfAttentionClassifier --model.width 32 --model.layers 1"),
    "GraphFiles": Case(made_up.graph, 10_000, "GAT"),
}
STAGES = ("fit", "test", "predict")


def _bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def _stages(reader: str, files: Path, given: str, asked: str) -> Result:
    """The seconds of each command's function, from a cold cache, and the peak memory so far."""
    from zoo.cli import train

    with tempfile.TemporaryDirectory() as os.environ["ZOO_CACHE_DIR"], tempfile.TemporaryDirectory() as run:
        best, seconds = f"--ckpt_path {run}/checkpoints/best.ckpt", {}
        fit = f"--data {reader} --data.path {given} --model {CASES[reader].flags} --trainer.max_epochs 1"
        commands = f"{fit} --trainer.devices 1 --run_dir {run}", best, f"{best} --input {asked} --output {run}/out.csv"
        for stage, flags in zip(STAGES, commands, strict=True):
            gc.collect()  # of the command before, which in a shell would have ended
            start = perf_counter()
            getattr(train, stage)(flags.split())
            seconds[stage] = perf_counter() - start
        data = max(_bytes_in(files), _bytes_in(Path(os.environ["ZOO_CACHE_DIR"])))
    return seconds | {"data": data, "peak": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * PEAK_UNIT}


def tenfold(reader: str, rounds: int) -> Iterator[Line]:
    """One epoch, the test split and a prediction, in one process. The data's size is that of its files or its cache."""
    case, arguments = CASES[reader], []
    with tempfile.TemporaryDirectory() as folder:
        for times in (1, 10):
            for part in (files := Path(folder, str(times)), beside := Path(folder, f"{times}-asked")):
                part.mkdir()
            given = case.make(files, times * case.samples)
            arguments += [files, given, made_up.questions(beside, times * case.questions) if case.questions else given]
        result = script("scaling", reader, *arguments)
    small, large = result["small"], result["large"]
    stages = ", ".join(f"{stage} {large[stage]:.1f} s ({large[stage] / small[stage]:.1f}x)" for stage in STAGES)
    more = {name: (large[name] - small[name]) / 1e6 for name in ("peak", "data")}
    growth = f"{more['peak']:,.0f} MB more memory for {more['data']:,.0f} MB more data"
    yield Line(f"{case.flags.split()[0]}, {10 * case.samples:,} samples", f"{stages}; {growth}", peak=large["peak"])


BENCHMARKS: dict[str, Callable[[int], Iterator[Line]]] = {
    f"tenfold-{reader.lower()}": partial(tenfold, reader) for reader in CASES
}

if __name__ == "__main__":
    from zoo.cli.process import prepare_process

    prepare_process()
    name, *paths = sys.argv[1:]
    # The first pass loads the libraries.
    passes = [_stages(name, Path(files), given, asked) for files, given, asked in (paths[:3], paths[:3], paths[3:])]
    print(json.dumps({"small": passes[1], "large": passes[2]}))
