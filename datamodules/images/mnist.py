"""MNIST (LeCun, Cortes and Burges) and Fashion-MNIST (Xiao, Rasul and Vollgraf), in the idx format."""

import math
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from datamodules.cache import cached
from datamodules.download import RawFile, corrupt, fetch
from datamodules.images.base import ImageDataModule, Part
from datamodules.images.store import ImageStore
from datamodules.progress import progress
from datamodules.storage import data_dir

FILES = {
    "train": {"train-images-idx3-ubyte": 47_040_016, "train-labels-idx1-ubyte": 60_008},
    "test": {"t10k-images-idx3-ubyte": 7_840_016, "t10k-labels-idx1-ubyte": 10_008},
}


def read_idx(path: Path, dimensions: int) -> np.ndarray:
    """An idx file of bytes: a type code, the big-endian shape, then the values."""
    content = np.fromfile(path, np.uint8)
    start = 4 + 4 * dimensions
    if len(content) <= start or content[:4].tolist() != [0, 0, 8, dimensions]:
        raise corrupt(path, "it is not an idx file")
    shape = content[4:start].view(">u4").tolist()
    if len(content) != start + math.prod(shape):
        raise corrupt(path, f"it has {len(content):,} bytes where its header promises {start + math.prod(shape):,}")
    return content[start:].reshape(shape)


class MNIST(ImageDataModule):
    """28x28 grey handwritten digits: 55,000 train, 5,000 validation, 10,000 test."""

    classes = tuple("0123456789")
    folder: ClassVar[str] = "MNIST"
    url: ClassVar[str] = "https://ossci-datasets.s3.amazonaws.com/mnist"
    hashes: ClassVar[dict[str, str]] = {
        "train-images-idx3-ubyte": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
        "train-labels-idx1-ubyte": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
        "t10k-images-idx3-ubyte": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
        "t10k-labels-idx1-ubyte": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
    }

    def read(self, part: Part) -> ImageStore:
        folder = data_dir() / self.folder / "raw"
        files = [RawFile(name, f"{self.url}/{name}.gz", size, self.hashes[name]) for name, size in FILES[part].items()]
        fetch(files, folder)
        paths = [folder / file.name for file in files]

        def build() -> dict[str, Any]:
            for file in progress(f"Caching {self.folder} ({part})", iterable=files, unit="file"):
                file.verify(folder / file.name)
            pixels, labels = read_idx(paths[0], 3), read_idx(paths[1], 1)
            if len(labels) != len(pixels) or labels.max() >= len(self.classes):
                raise corrupt(paths[1], f"it does not hold a class for each of the {len(pixels):,} images")
            return vars(ImageStore.of(pixels[..., None], labels))

        return ImageStore(**cached(f"{self.folder}-{part}", paths, build))


class FashionMNIST(MNIST):
    """28x28 grey pictures of clothes: 55,000 train, 5,000 validation, 10,000 test."""

    classes = ("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot")
    folder = "FashionMNIST"
    url = "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com"
    hashes: ClassVar[dict[str, str]] = {
        "train-images-idx3-ubyte": "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
        "train-labels-idx1-ubyte": "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
        "t10k-images-idx3-ubyte": "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
        "t10k-labels-idx1-ubyte": "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
    }
