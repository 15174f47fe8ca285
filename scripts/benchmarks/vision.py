"""Photos, and the large architectures in their papers' forms."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.measure import Line, in_turns, script, steady_fit, zoo_fit
from benchmarks.training import rate_lines
from datamodules.storage import data_dir

# Our options, the peer, the side of the images, the batch and the updates that are made.
ARCHITECTURES: dict[str, tuple[dict[str, Any], str, int, int, int]] = {
    "AlexNet": ({"variant": "torchvision"}, "torchvision/alexnet", 224, 128, 5),
    "VGG": ({}, "torchvision/vgg11", 224, 32, 3),
    "GoogLeNet": ({"variant": "torchvision"}, "torchvision/googlenet", 224, 32, 5),
    "InceptionV3": ({}, "torchvision/inception_v3", 299, 16, 3),
    "InceptionV4": ({}, "timm/inception_v4", 299, 16, 3),
    "InceptionResNetV2": ({}, "timm/inception_resnet_v2", 299, 16, 3),
    "ViT": ({}, "timm/vit_base_patch16_224", 224, 16, 3),
}


@contextmanager
def jpeg_folder(count: int) -> Iterator[str]:
    """Copies of real photos of about 512 pixels, in a folder for each of ten classes."""
    photos = sorted((data_dir() / "food101-hw3-layout").rglob("*.jpg")) or sorted(
        (data_dir() / "food11").rglob("*.jpg")
    )
    if not photos:
        raise SystemExit(f"This benchmark needs JPEG photos in {data_dir() / 'food11'}.")
    with tempfile.TemporaryDirectory() as folder:
        for i in range(count):
            Path(folder, str(i % 10)).mkdir(exist_ok=True)
            shutil.copy(photos[i % len(photos)], Path(folder, str(i % 10), f"{i}.jpg"))
        yield folder


def food_cnn(rounds: int) -> Iterator[Line]:
    """Two epochs of the homework's recipe. Ours is all of `fit`, with the first decoding and the checkpoints."""
    flags = "--model FoodCNN --model.optimizer adam --model.lr 3e-4 --model.weight_decay 1e-5 --trainer.max_epochs 2"
    flags += (
        " --trainer.gradient_clip_val 10 --data ImageFolder --data.batch_size 64 --data.val_size 0 --data.test_size 0"
    )

    def ours() -> dict[str, Any]:
        with jpeg_folder(512) as folder:
            decoding = 512 / script("probes", "photo-batches", folder)["first"]
            result = zoo_fit(f"{flags} --data.path {folder}")
        return result | {"rate": result["train/samples"] / (result["seconds"] + decoding)}

    with jpeg_folder(512) as folder:
        peer = partial(script, "peer_homework", "train", folder, 0, 2)
        results = in_turns({"zoo fit": ours, "homework's loop": peer}, rounds, "rate")
    yield from rate_lines(results, script("probes", "flops", "FoodCNN", 128, 3))


def photo_pipeline(rounds: int) -> Iterator[Line]:
    """Batches of 64 at 128 pixels, with no model. The peer gets its best number of workers."""
    with jpeg_folder(2000) as folder:

        def peer() -> dict[str, Any]:
            counts = {0, min(16, os.cpu_count() or 1)}
            return max((script("peer_homework", "load", folder, n, 1) for n in counts), key=lambda run: run["rate"])

        ours = partial(script, "probes", "photo-batches", folder)
        results = in_turns({"later epochs": ours, "torchvision's ImageFolder": peer}, rounds, "rate")
    yield from rate_lines(results)
    yield Line("first epoch, with decoding", f"{results['later epochs']['first']:,.0f} images/s")


def architecture(name: str, rounds: int) -> Iterator[Line]:
    """A few updates of plain SGD on photos at the paper's size. The first, which builds kernels, is not timed."""
    options, peer, size, batch, updates = ARCHITECTURES[name]
    with jpeg_folder(batch * updates) as folder:
        ours = f"--model {name} --model.optimizer sgd --model.lr 0.0001 --trainer.max_epochs 1 --data ImageFolder"
        ours += f" --data.path {folder} --data.image_size {size} --data.batch_size {batch} --data.val_size 0"
        ours += " --data.test_size 0" + "".join(f" --model.{option} {value}" for option, value in options.items())
        theirs = f"--data={folder} --lr=0.0001 --size={size} --batch={batch} --samples={batch * updates} --workers=1"

        def fit() -> dict[str, Any]:
            result = steady_fit(ours)
            return result | {"steady": batch * result["updates"]}

        tutorial = partial(script, "peer_lightning", peer, *theirs.split())
        results = in_turns({"zoo fit": fit, peer: tutorial}, rounds, "steady")
    results = {who: result | {"rate": result["steady"]} for who, result in results.items()}
    yield from rate_lines(results, script("probes", "flops", name, size, 3, json.dumps(options)))


BENCHMARKS: dict[str, Callable[[int], Iterator[Line]]] = {
    "food-cnn": food_cnn,
    "photo-pipeline": photo_pipeline,
    **{name.lower(): partial(architecture, name) for name in ARCHITECTURES},
}
