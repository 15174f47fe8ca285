"""Each command's work as a user's program does it, under a plain Trainer and allocator: `FOLDER PHOTOS`."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import lightning as L

import datamodules
import zoo
from zoo.experiments.compare import compare


def main(folder: Path, photos: Path) -> dict[str, float]:
    data, best = datamodules.FashionMNIST(), folder / "fit/checkpoints/best.ckpt"
    trainer = L.Trainer(max_epochs=1, devices=1, default_root_dir=folder, enable_progress_bar=False)
    options = {"model": "LeNet", "data": "FashionMNIST", "trainer.devices": 1}
    calls: dict[str, Callable[[], object]] = {
        "fit": lambda: trainer.fit(zoo.LeNet.for_data(data), data),
        "test": lambda: trainer.test(zoo.load(best), data),
        "predict": lambda: zoo.load(best).predict(sorted(photos.rglob("*.jpg"))),
        "ablate": lambda: zoo.ablate(
            "batch-size", [100, 300], seeds=1, options=options, budget="1ep", run_dir=folder / "again"
        ),
        "report": lambda: compare([folder / "fit"]),
        "export": lambda: zoo.export(best, folder / "net.onnx"),
    }
    seconds = {}
    for name, call in calls.items():
        start = perf_counter()
        call()
        seconds[name] = perf_counter() - start
    return seconds


if __name__ == "__main__":
    print(json.dumps(main(*map(Path, sys.argv[1:]))))
