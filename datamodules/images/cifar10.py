"""CIFAR-10 (Krizhevsky, Nair and Hinton), from its binary edition or from the pickled one that torchvision keeps."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.cache import cached
from datamodules.download import RawFile, corrupt, fetch
from datamodules.images.base import ImageDataModule, Part
from datamodules.images.store import ImageStore
from datamodules.progress import progress
from datamodules.storage import data_dir

URL = "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz"
HASHES = {
    "train": {
        "data_batch_1": "cee916563c9f80d84e3cc88e17fdc0941787f1244f00a67874d45b261883ada5",
        "data_batch_2": "a591ca11fa1708a91ee40f54b3da4784ccd871ecf2137de63f51ada8b3fa57ed",
        "data_batch_3": "bbe8596564c0f86427f876058170b84dac6670ddf06d79402899d93ceea26f67",
        "data_batch_4": "014e562d6e23c72197cc727519169a60359f5eccd8945ad5a09d710285ff4e48",
        "data_batch_5": "755304fc0b379caeae8c14f0dac912fbc7d6cd469eb67a1029a08a39453a9add",
    },
    "test": {"test_batch": "8e2eb146ae340b09e24670f29cabc6326dba54da8789dab6768acf480273f65b"},
}
RECORD = 1 + 3 * 32 * 32  # a label, then the red, green and blue planes
RECORDS_PER_FILE = 10_000
BINARY = {
    name: RawFile(f"{name}.bin", URL, RECORD * RECORDS_PER_FILE, sha256)
    for name, sha256 in (HASHES["train"] | HASHES["test"]).items()
}


class CIFAR10(ImageDataModule):
    """32x32 colour photos of animals and vehicles: 45,000 train, 5,000 validation, 10,000 test."""

    classes = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")

    def read(self, part: Part) -> ImageStore:
        paths = _locate(part)
        return ImageStore(**cached(f"CIFAR10-{part}", paths, lambda: _decode(part, paths)))


def _locate(part: Part) -> list[Path]:
    folder = data_dir() / "cifar-10-batches-bin"
    binary = [folder / BINARY[name].name for name in HASHES[part]]
    pickled = [data_dir() / "cifar-10-batches-py" / name for name in HASHES[part]]
    for paths in (binary, pickled):
        if all(path.exists() for path in paths):
            return paths
    fetch(list(BINARY.values()), folder)  # one archive holds both parts
    return binary


def _decode(part: Part, paths: list[Path]) -> dict[str, Any]:
    pixels = np.empty((len(paths) * RECORDS_PER_FILE, 32, 32, 3), np.uint8)
    labels = np.empty(len(pixels), np.int64)
    end = 0
    for path in progress(f"Caching CIFAR10 ({part})", iterable=paths, unit="file"):
        planes, classes = _read_binary(path) if path.suffix == ".bin" else _read_pickle(path)
        if not 0 < len(planes) == len(classes) <= RECORDS_PER_FILE or not np.isin(classes, range(10)).all():
            raise corrupt(path, "it does not hold CIFAR-10's labels")
        start, end = end, end + len(planes)
        pixels[start:end], labels[start:end] = planes.transpose(0, 2, 3, 1), classes
        del planes, classes  # one file in memory at a time
    return vars(ImageStore.of(pixels[:end], labels[:end]))


def _read_binary(path: Path) -> tuple[np.ndarray, np.ndarray]:
    published = BINARY[path.stem]
    if path.stat().st_size != published.size:  # the format has no header that would show a cut
        raise corrupt(path, f"it has {path.stat().st_size:,} bytes, not {published.size:,}")
    published.verify(path)
    records = np.fromfile(path, np.uint8).reshape(-1, RECORD)
    return records[:, 1:].reshape(-1, 3, 32, 32), records[:, 0]


def _read_pickle(path: Path) -> tuple[np.ndarray, np.ndarray]:
    try:
        with path.open("rb") as file:
            batch = _ArrayUnpickler(file, encoding="latin1").load()
        return batch["data"].reshape(-1, 3, 32, 32), np.array(batch["labels"])
    except (pickle.UnpicklingError, EOFError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise corrupt(path, f"it is not a pickled CIFAR-10 batch ({error})") from error


class _ArrayUnpickler(pickle.Unpickler):
    """Builds numpy arrays, and runs no other code."""

    def find_class(self, module: str, name: str) -> Any:
        if module in ("numpy.core.multiarray", "numpy._core.multiarray") and name == "_reconstruct":
            return np.empty(0).__reduce__()[0]
        if module == "numpy" and name in ("ndarray", "dtype"):
            return getattr(np, name)
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")
