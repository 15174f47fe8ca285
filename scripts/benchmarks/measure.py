"""Running one contender in a process of its own."""

import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

Result = dict[str, Any]


class Line(NamedTuple):
    """One row of the table."""

    who: str
    result: str
    ratio: str = ""
    flops: float = 0  # a second
    peak: float = 0  # bytes


def run(*command: str | Path) -> Result:
    """Run Python. Gives the `wall` seconds, the `peak` memory of its largest process, and what it printed."""
    words = [sys.executable, *map(str, command)]
    process = subprocess.run([sys.executable, "-m", "benchmarks.launch", *words], capture_output=True, text=True)
    if process.returncode:
        sys.exit(f"{' '.join(words[1:])} failed:\n{process.stderr[-2000:]}")
    return json.loads(process.stdout)


def script(name: str, *args: object) -> Result:
    """Run one of the scripts in this package, which ends by printing a JSON object."""
    result = run("-m", f"benchmarks.{name}", *map(str, args))
    return result | json.loads(result["out"].splitlines()[-1])


def zoo_fit(flags: str, test: bool = False) -> Result:
    """The real `zoo fit`, with its logging, checkpoints and report. Gives its summary and `curves` too."""
    with tempfile.TemporaryDirectory() as folder:
        result = run("-m", "zoo", "fit", *flags.split(), "--trainer.devices=1", "--run_dir", folder)
        if test:
            run("-m", "zoo", "test", "--ckpt_path", Path(folder, "checkpoints", "best.ckpt"))
        summary = json.loads(Path(folder, "summary.json").read_text())
        summary["curves"] = list(csv.DictReader(Path(folder, "metrics.csv").read_text().splitlines()))
    return result | summary | {"rate": summary["train/samples_per_second"], "seconds": summary["train/seconds"]}


def steady_fit(flags: str) -> Result:
    """`zoo_fit`, with the seconds to the `first` update's end, and the later `updates` in a second."""
    result = zoo_fit(f"{flags} --trainer.log_every_n_steps 1")
    ends = [float(row["seconds"]) for row in result["curves"] if row["step/loss"]]
    return result | {"first": ends[0], "updates": (len(ends) - 1) / (ends[-1] - ends[0])}


def machine() -> Result:
    """The device, and its `limit` in FLOP/s."""
    return script("probes", "machine")


def in_turns(contenders: Mapping[str, Callable[[], Result]], rounds: int, key: str) -> dict[str, Result]:
    """Each contender's median result by `key`. Taking turns spreads the machine's moods over all of them."""
    results: dict[str, list[Result]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            results[name].append(contender())
    return {name: sorted(each, key=lambda result: result[key])[len(each) // 2] for name, each in results.items()}
