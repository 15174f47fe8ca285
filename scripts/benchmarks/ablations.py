"""Sweeps, and what the ablations' recording costs."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.measure import Line, Result, in_turns, run, script, zoo_fit
from benchmarks.training import best_workers

SIZES, SEEDS, EPOCHS = (32, 64, 128, 256, 512), 3, 3
SGD = "--model.optimizer sgd --model.lr 0.1"


def zoo_sweep(jobs: int) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        arms = f"batch-size --values {','.join(map(str, SIZES))} --seeds {SEEDS} --budget {EPOCHS}ep --jobs {jobs}"
        return run("-m", "zoo", "ablate", *f"{arms} --model MLP --data MNIST {SGD}".split(), "--run_dir", folder)


def shell_loop(workers: str) -> Result:
    flags = ["MLP", "--data=MNIST", "--validate", f"--epochs={EPOCHS}", workers]
    runs = [
        script("peer_lightning", *flags, f"--batch={size}", f"--seed={seed}") for size in SIZES for seed in range(SEEDS)
    ]
    return {"wall": sum(each["wall"] for each in runs), "peak": max(each["peak"] for each in runs)}


def sweep(rounds: int) -> Iterator[Line]:
    """The MLP on MNIST, from the command's start to its end. Each contender is fifteen runs."""
    contenders: dict[str, Callable[[], Result]] = {
        "zoo ablate": partial(zoo_sweep, 1),
        "zoo ablate --jobs 2": partial(zoo_sweep, 2),
        "shell loop, tutorial Lightning": partial(shell_loop, best_workers("MLP", "--data=MNIST", "--batch=128")),
    }
    results = in_turns(contenders, rounds, "wall")
    for who, result in results.items():
        ratios = [f"{result['wall'] / results[ours]['wall']:.2f}x" for ours in list(results)[:2]]
        ratio = "" if who.startswith("zoo") else f"{ratios[0]}; {ratios[1]} with 2 jobs"
        yield Line(who, f"{result['wall']:.1f} s", ratio, peak=result["peak"])


def callbacks(rounds: int) -> Iterator[Line]:
    """All of `fit` for the MLP, whose steps are the cheapest, with arms that leave training as it is."""
    fit = f"--model MLP --data MNIST --data.batch_size 256 {SGD} --trainer.max_epochs 10"
    arms = {"BatchSizeAblation": "batch_size 256", "WarmupAblation": "steps 5%", "BatchNormAblation": "mode keep"}
    contenders = {"no callback": partial(zoo_fit, fit)}
    for name, option in arms.items():
        contenders[name] = partial(zoo_fit, f"{fit} --trainer.callbacks {name} --trainer.callbacks.{option}")
    results = in_turns(contenders, 2 * rounds + 1, "seconds")  # a few percent need more turns to show
    for who, result in results.items():
        cost = 1 - results["no callback"]["seconds"] / result["seconds"]
        rate = result["train/samples"] / result["seconds"]
        yield Line(who, f"{rate:,.0f} images/s", f"costs {cost:.1%}" if who in arms else "", peak=result["peak"])


BENCHMARKS: dict[str, Callable[[int], Iterator[Line]]] = {"sweep": sweep, "callbacks": callbacks}
