"""Running a recipe as a user would, and keeping the figures of its summaries."""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from string import Template

import torch

from datamodules.storage import data_dir
from records import store
from records.plans import Plan, plans

SHORT, SEEDS = 120, 3  # a recipe that takes fewer seconds gets so many seeds
KEPT = ("train/seconds", "hardware/device", "hardware/threads", "hardware/precision", "version/torch")


def _zoo(*args: object) -> None:
    subprocess.run([sys.executable, "-m", "zoo", *map(str, args)], check=True)


def _summaries(name: str, plan: Plan, seed: int) -> list[store.Entry]:
    """That of one run, or those of its folds."""
    command = [Template(word).substitute(ZOO_DATA_DIR=data_dir()) for word in shlex.split(plan.command(name))]
    with tempfile.TemporaryDirectory() as folder:
        own = f"--folds={plan.folds}" if plan.folds else f"--seed_everything={seed}"
        _zoo(*command, own, "--trainer.devices=1", "--run_dir", folder)
        if plan.score.startswith("test/"):
            _zoo("test", "--ckpt_path", Path(folder, "checkpoints", "best.ckpt"))
        summaries = [json.loads(path.read_bytes()) for path in sorted(Path(folder).rglob("summary.json"))]
    keys = [plan.score, *["test/bleu"] * ("bleu" in plan.score), *KEPT]
    return [{"seed": seed} | {key: summary[key] for key in keys} for summary in summaries]


def measure(name: str) -> None:
    """Replace a recipe's entry for this kind of device."""
    plan, commit = plans().get(name, Plan()), store.commit()
    runs = _summaries(name, plan, 0)
    seeds = plan.seeds or (SEEDS if runs[0]["train/seconds"] < SHORT and not plan.folds else 1)
    runs += [run for seed in range(1, seeds) for run in _summaries(name, plan, seed)]
    store.save("recipes", name, torch.cuda.is_available(), {"commit": commit, "runs": runs})
