"""Whole commands: start-up, prediction, and each one through the shell and through Python."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import Line, Result, in_turns, run, script
from benchmarks.training import rate_lines
from benchmarks.vision import jpeg_folder

PHOTOS = 2000
LENET = "--model LeNet --data FashionMNIST --trainer.devices 1"


def start_up(rounds: int) -> Iterator[Line]:
    """From the process's start to LeNet's first batch of Fashion-MNIST, with a warm cache."""

    def ours() -> Result:
        with tempfile.TemporaryDirectory() as folder:
            stop = "--trainer.callbacks benchmarks.first_batch.Leave"
            return run("-m", "zoo", "fit", *LENET.split(), *stop.split(), "--run_dir", folder)

    ours()
    peer = partial(run, "-c", "import os, lightning.pytorch.cli; os._exit(0)")
    results = in_turns({"zoo fit": ours, "import lightning.pytorch.cli": peer}, 2 * rounds + 3, "wall")
    for who, result in results.items():
        more = f"{results['zoo fit']['wall'] - result['wall']:+.1f} s" * (who != "zoo fit")
        yield Line(who, f"{result['wall']:.1f} s", more, peak=result["peak"])


def prediction(rounds: int) -> Iterator[Line]:
    """ResNet-18 on 2,000 JPEGs at 224 pixels, in batches of 64: the whole process, imports included."""
    with tempfile.TemporaryDirectory() as folder, jpeg_folder(20) as few, jpeg_folder(PHOTOS) as photos:
        fit = f"--model ResNet --data ImageFolder --data.path {few} --data.image_size 224 --trainer.max_steps 1"
        run("-m", "zoo", "fit", *fit.split(), "--trainer.devices=1", "--run_dir", folder)
        ours = ["--ckpt_path", f"{folder}/checkpoints/last.ckpt", "--input", photos, "--output", f"{folder}/out.csv"]
        with jpeg_folder(256) as some:
            counts = {0, 1, min(16, os.cpu_count() or 1)}
            workers = max(counts, key=lambda count: script("peer_prediction", some, count)["rate"])
        contenders = {
            "zoo predict": partial(run, "-m", "zoo", "predict", *ours),
            "torchvision loop": partial(script, "peer_prediction", photos, workers),
        }
        results = in_turns(contenders, rounds, "wall")
    yield from rate_lines({who: result | {"rate": PHOTOS / result["wall"]} for who, result in results.items()})


def both_ways(rounds: int) -> Iterator[Line]:
    """LeNet on Fashion-MNIST. The shell's time includes the imports; Python's is that of the call alone."""
    with tempfile.TemporaryDirectory() as folder, jpeg_folder(PHOTOS) as photos:
        best = f"--ckpt_path {folder}/fit/checkpoints/best.ckpt"
        commands = {
            "fit": f"{LENET} --trainer.max_epochs 1 --run_dir {folder}/fit",
            "test": best,
            "predict": f"{best} --input {photos} --output {folder}/out.csv",
            "ablate": f"batch-size --values 100,300 --seeds 1 --budget 1ep {LENET} --run_dir {folder}/ablate",
            "report": f"{folder}/fit",
            "export": f"{best} --output {folder}/net.onnx",
        }
        shell = {name: run("-m", "zoo", name, *flags.split()) for name, flags in commands.items()}
        python = script("python_calls", Path(folder), photos)
    for name, result in shell.items():
        yield Line(name, f"shell {result['wall']:.1f} s, Python {python[name]:.1f} s", peak=result["peak"])


BENCHMARKS: dict[str, Callable[[int], Iterator[Line]]] = {
    "start-up": start_up,
    "predict": prediction,
    "commands": both_ways,
}
