"""What the options that are off by default would gain: torch.compile, and bfloat16 on a CPU that has it."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from unittest.mock import patch

import torch

from benchmarks.measure import Line, Result, in_turns, steady_fit
from zoo.optim.precision import has_bfloat16

WORK = {  # the options, and the updates that are made
    "LeNet": ("--data FashionMNIST --data.batch_size 256", 200),
    "ResNet": ("--model.depth 20 --data CIFAR10", 30),
    "TransformerLM": ("--data TimeMachine", 50),
}


def _cold(flags: str, updates: int) -> Result:
    """A fit with nothing compiled beforehand."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, TORCHINDUCTOR_CACHE_DIR=folder):
        return steady_fit(f"{flags} --trainer.max_steps {updates} --trainer.limit_val_batches 0")


def switches(model: str, rounds: int) -> Iterator[Line]:
    """The model with its default settings, and with each option."""
    (flags, updates), options = WORK[model], ["", "--model.compile true"]
    options += ["--trainer.precision bf16-mixed"] * has_bfloat16(torch.device("cpu"))
    contenders = {each or "zoo fit": partial(_cold, f"--model {model} {flags} {each}", updates) for each in options}
    results = in_turns(contenders, rounds, "updates")
    for who, result in results.items():
        ratio = f"{results['zoo fit']['updates'] / result['updates']:.2f}x" * (who != "zoo fit")
        yield Line(who, f"{result['updates']:.1f} updates/s after {result['first']:.1f} s", ratio, peak=result["peak"])


BENCHMARKS: dict[str, Callable[[int], Iterator[Line]]] = {
    f"switches-{model.lower()}": partial(switches, model) for model in WORK
}
