"""Training one model: throughput, time to accuracy and memory."""

import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.measure import Line, Result, in_turns, script, zoo_fit

CIFAR10_BYTES = 60_000 * 3073
ON_A_GPU = shutil.which("nvidia-smi") is not None  # where short runs would time little but the warm-up


def best_workers(*flags: object) -> str:
    """The flag for the worker count at which the tutorial script is fastest."""
    counts = sorted({0, 1, 2, min(8, os.cpu_count() or 1)})
    return max((f"--workers={n}" for n in counts), key=lambda flag: script("peer_lightning", *flags, flag)["rate"])


def throughput(
    model: str, epochs: int, rounds: int, size: int = 28, batch: int = 256, samples: int = 55000
) -> Iterator[Line]:
    """Fashion-MNIST with plain SGD. The rate counts training batches with their loading."""
    ours = f"--model {model} --model.optimizer sgd --model.lr 0.1 --trainer.max_epochs {epochs} --data FashionMNIST"
    ours += f" --data.batch_size {batch} --data.image_size {size} --data.train_size {samples} --data.val_size 256"
    tutorial = [model, f"--size={size}", f"--batch={batch}"]
    workers = best_workers(*tutorial, f"--samples={samples // 2 if size == 28 else 3 * batch}")
    contenders = {
        "zoo fit": partial(zoo_fit, ours),
        "tutorial Lightning": partial(
            script, "peer_lightning", *tutorial, f"--samples={samples}", f"--epochs={epochs}", workers
        ),
    }
    if batch == 256 and (size == 28 or ON_A_GPU):
        contenders["d2l"] = partial(script, "peer_d2l", model, epochs)
    if size == 28:
        contenders["bare loop, ready batch"] = partial(script, "probes", "bare", model, size, batch)
    yield from rate_lines(in_turns(contenders, rounds, "rate"), script("probes", "flops", model, size))


def rate_lines(results: dict[str, Result], model: Result | None = None, unit: str = "images") -> Iterator[Line]:
    """A row for each contender, of which ours is the first. `model` has the `flops` of one sample."""
    ours = next(iter(results.values()))
    for who, result in results.items():
        rate, ratio = result["rate"], "" if result is ours else f"{ours['rate'] / result['rate']:.2f}x"
        yield Line(
            who, f"{rate:,.{int(rate < 100)}f} {unit}/s", ratio, model["flops"] * rate if model else 0, result["peak"]
        )


def time_to_accuracy(rounds: int) -> Iterator[Line]:
    """All of `fit`, validation included, for the recipe and for the textbook's ten epochs of LeNet."""
    contenders = {
        "zoo fit --config fashion-fast": partial(zoo_fit, "--config fashion-fast", test=True),
        "d2l LeNet, 10 epochs": partial(script, "peer_d2l", "LeNet", 10, "validate"),
    }
    results = in_turns(contenders, rounds, "seconds")
    ours = next(iter(results.values()))
    for who, result in results.items():
        ratio = "" if result is ours else f"{result['seconds'] / ours['seconds']:.2f}x"
        yield Line(who, f"{result['test/accuracy']:.2%} in {result['seconds']:.1f} s", ratio, peak=result["peak"])


def cifar_memory(rounds: int) -> Iterator[Line]:
    """What decoding, caching and reading all of CIFAR-10 adds to a process's peak memory."""
    result = in_turns({"": partial(script, "probes", "cifar-memory")}, rounds, "peak")[""]
    added = result["peak"] - result["before"]
    yield Line(
        "CIFAR10, cold cache",
        f"adds {added / 1e6:.0f} MB, {added / CIFAR10_BYTES:.2f}x the raw files",
        peak=result["peak"],
    )


BENCHMARKS: dict[str, Callable[[int], Iterator[Line]]] = {
    "mlp": partial(throughput, "MLP", 5),
    "mlp-16": partial(throughput, "MLP", 1, batch=16),
    "lenet": partial(throughput, "LeNet", 10 if ON_A_GPU else 2),
    "lenet-odd": partial(throughput, "LeNet", 1, batch=37, samples=20_000),
    "resnet18-odd": partial(throughput, "ResNet", 1, size=75, batch=23, samples=920),
    "resnet18": partial(throughput, "ResNet", 3 if ON_A_GPU else 1, size=96, samples=55000 if ON_A_GPU else 5120),
    "fashion-fast": time_to_accuracy,
    "cifar10-memory": cifar_memory,
}
