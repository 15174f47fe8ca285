"""The user's own sequences of vectors, such as frames of speech."""

import hashlib
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pooch

from datamodules.base import Split
from datamodules.codec import Codec
from datamodules.errors import require
from datamodules.sequences.base import Example
from datamodules.sequences.codec import VectorCodec, read_frames
from datamodules.sequences.own_files import OwnSequences
from datamodules.user_files import file_in


class VectorSequences(OwnSequences):
    """Your sequences of vectors: a folder with a (time, features) .npy file for each, and a labels.csv.

    Args:
        path: The folder. Its labels.csv has the columns `file` and `label`.
        max_length: Longer sequences lose their end.
    """

    codec_type: ClassVar[type[Codec]] = VectorCodec

    def __init__(self, path: str | None = None, max_length: int = 2048, **kwargs: Any) -> None:
        super().__init__(path=path, max_length=max_length, **kwargs)
        self._fingerprints: dict[Split, str] = {}

    def whole(self, split: Split) -> list[Example]:
        table, examples = file_in(self.path_of(split), "labels.csv"), []
        for name, label in self.rows(table, "file", "label"):
            file = table.parent / (name.replace("\\", "/") + ".npy" * (not name.lower().endswith(".npy")))
            require(file.is_file(), f"{table} names {name}, but there is no {file}.")
            examples.append((file, label))
        return examples

    def group(self, example: Example) -> str:
        return Path(example[0]).name  # the same wherever the folder is

    def fit_codec(self) -> VectorCodec:
        files = [file for file, _ in self.examples("train")]
        origin = read_frames(files[0])[0]  # sums around it keep their precision
        sums = np.zeros((3, len(origin)))
        for file in files:
            frames = read_frames(file, len(origin)) - origin
            sums += [np.full(len(origin), len(frames)), frames.sum(0), np.square(frames).sum(0)]
        mean, square = sums[1:] / sums[0]
        std = np.sqrt(np.maximum(square - mean**2, 0))
        fields = (tuple(each.tolist()) for each in (origin + mean, np.where(std > 0, std, 1)))
        return VectorCodec(self.fit_classes(), self.max_length, *fields)

    def fingerprint(self, split: Split) -> str:
        if split not in self._fingerprints:
            content = [(pooch.file_hash(str(file)), label) for file, label in self.examples(split)]
            self._fingerprints[split] = hashlib.sha256(repr(content).encode()).hexdigest()[:16]
        return self._fingerprints[split]
