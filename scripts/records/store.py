"""The files in which each figure is stored once. An entry holds one recipe's or benchmark's figures on one device."""

import json
import subprocess
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock

from datamodules.storage import cache_dir, write_text

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "docs" / "measured"
Kind = Literal["recipes", "benchmarks"]
Entry = dict[str, Any]


def load(kind: Kind) -> list[Entry]:
    """The entries, by name, with a CPU's before a GPU's."""
    return [json.loads(line) for line in (FOLDER / f"{kind}.jsonl").read_text("utf-8").splitlines()]


def save(kind: Kind, name: str, on_gpu: bool, figures: Entry) -> None:
    """Replace the entry of that name and kind of device."""
    with FileLock(cache_dir() / "measured.lock"):
        entries = {(entry["name"], entry["gpu"]): entry for entry in load(kind)}
        entries[name, on_gpu] = {"name": name, "gpu": on_gpu} | figures
        write_text(FOLDER / f"{kind}.jsonl", "".join(f"{json.dumps(entries[key])}\n" for key in sorted(entries)))


def commit() -> str:
    """The commit that is checked out, which says what code a figure belongs to."""
    return subprocess.run(
        ["git", "rev-parse", "--short", "HEAD"], cwd=ROOT, capture_output=True, text=True
    ).stdout.strip()
