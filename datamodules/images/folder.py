"""The user's own photos."""

import statistics
import unicodedata
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import torch
from lightning.pytorch.trainer.states import TrainerFn
from PIL import Image
from torch import Tensor

from datamodules.base import Split
from datamodules.batches import Batches
from datamodules.errors import UserError, require
from datamodules.images.base import ImageDataModule, Part
from datamodules.images.codec import ImageCodec
from datamodules.images.files import Framing
from datamodules.images.layout import Photos, key
from datamodules.images.photo_cache import photo_store
from datamodules.images.store import ImageStore
from datamodules.splits import Size
from datamodules.user_files import UserFiles

USUAL_SIZE = 128


class ImageFolder(UserFiles, ImageDataModule):
    """Your photos: a folder per class, or labels in the names as in 3_125.jpg, with or without train, val and test.

    Args:
        path: The folder.
        val_path: A folder of validation photos, if they are not in `path`.
        test_path: A folder of labelled test photos, if they are not in `path`.
        val_size: Without a validation folder: the photos, or the share, held out for validation.
        test_size: Without labelled test photos: those held out for testing. By default a tenth, and none where there is
            a validation folder.
        image_size: The side that photos are resized to. By default a pretrained model's; else 128, or that of photos
            which are smaller.
        center_crop: Keep the central square with this share of the shorter side. By default as a pretrained model
            expects; else the whole photo is squeezed into the square.
        cache_limit: The most gigabytes of cache that one folder may take; by default half of the free disk. A larger
            one is decoded anew for each batch.
    """

    def __init__(
        self,
        path: str | None = None,
        val_path: str | None = None,
        test_path: str | None = None,
        batch_size: int = 32,
        val_size: int | float = 0.1,
        test_size: int | float | None = None,
        image_size: int | None = None,
        center_crop: float | None = None,
        cache_limit: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(batch_size=batch_size, val_size=val_size, image_size=image_size, **kwargs)
        require(center_crop is None or 0 < center_crop <= 1, f"center_crop is a share up to 1, not {center_crop}.")
        self.set_paths(path, val_path, test_path)
        self.test_size, self.center_crop, self.cache_limit = test_size, center_crop, cache_limit
        self._parts: dict[Part, tuple[Photos, list[str]] | None] = {}
        self._read_as: tuple[Framing, tuple[str, ...]] | None = None

    # The files

    @cached_property
    def _layout(self) -> tuple[dict[Split, Photos], list[str]]:
        return Photos.at(self.path_of("train")).splits()

    def _labelled(self, part: Part) -> tuple[Photos, list[str]] | None:
        """A part's photos and their classes' names, if there are such."""
        if part not in self._parts:
            named = part != "train" and part in self.paths
            photos = Photos.at(self.path_of(part)) if named else self._layout[0].get(part)
            names = photos and photos.labels()
            if names and part == "test" and not named and not set(map(key, names)) & set(map(key, self.classes)):
                names = None  # test/unknown/1.jpg, or test_1.jpg
            if photos and not names and (named or part != "test"):
                raise UserError(
                    f"The photos in {photos.folder} have no labels.\n"
                    "Put them into a folder for each class, or name them like 3_125.jpg. `zoo predict` takes any."
                )
            self._parts[part] = (photos, names) if photos and names else None
        return self._parts[part]

    def _part(self, part: Part) -> tuple[Photos, list[str]]:
        found = self._labelled(part)
        assert found is not None
        return found

    def has_own(self, split: Split) -> bool:
        return self._labelled(split) is not None

    def part_of(self, split: Split) -> Part:
        return split if self.has_own(split) else "train"

    def held_out(self) -> dict[str, Size]:
        return self.shares(self.val_size, self.test_size)

    # The classes

    @cached_property
    def own_classes(self) -> tuple[str, ...]:
        """The names among the training photos. Numbers come first, by their value."""
        names = {key(name): unicodedata.normalize("NFC", name) for name in sorted(set(self._part("train")[1]))}
        return tuple(names[k] for k in sorted(names, key=lambda k: (0, int(k), k) if k.isdecimal() else (1, 0, k)))

    @property
    def classes(self) -> tuple[str, ...]:  # type: ignore[override]
        return self._codec.classes if self._codec else self.own_classes

    def check_classes(self, classes: tuple[str, ...]) -> None:
        """Photos are labelled by name, so a folder may lack some of the model's classes. `labels` refuses others."""

    def labels(self, part: Part) -> Tensor:
        photos, names = self._part(part)
        known = {key(name): label for label, name in enumerate(self.classes)}
        labels = {name: known.get(key(name)) for name in dict.fromkeys(names)}
        for name, label in labels.items():
            if label is None:
                raise UserError(
                    f"{photos.files[names.index(name)]} is of the class {name}, which is not among those of training "
                    f"({', '.join(self.classes[:12])}).\nCorrect its name, or move such photos away."
                )
        return torch.tensor([labels[name] for name in names])

    # The pixels

    @cached_property
    def _natural_size(self) -> int:
        files, sides = self._part("train")[0].files, []
        for file in files[:: 1 + len(files) // 32]:
            with suppress(OSError, SyntaxError, ValueError, Image.DecompressionBombError), Image.open(file) as image:
                sides.append(max(image.size))  # decoding will name a photo that cannot be opened
        return min(USUAL_SIZE, statistics.median_high(sides or [USUAL_SIZE]))

    def _framing(self) -> Framing:
        if self._codec:
            return self._codec.framing
        size = self.image_size or self.dictated.get("size") or self._natural_size
        crop = self.center_crop or self.dictated.get("crop")
        return Framing(size, crop, self.dictated.get("interpolation", "bilinear"))

    def store(self, part: Part) -> ImageStore:
        if self._read_as != (now := (self._framing(), self.classes)):  # another model has come
            self._read_as, self._stores = now, {}
        return super().store(part)

    def read(self, part: Part) -> ImageStore:
        limit = None if self.cache_limit is None else self.cache_limit * 1e9
        return photo_store(self._part(part)[0], self.labels(part), self._framing(), limit)

    def fit_codec(self) -> ImageCodec:
        require(len(self.classes) > 1, f"All photos in {self.paths['train']} are of one class, {self.classes[0]}.")
        self.size("val")  # a wrong label there shows before the long decoding
        return replace(super().fit_codec(), **self._framing()._asdict())

    # Under a Trainer

    def summary(self) -> dict[str, Any]:
        return {"data/classes": len(self.classes), "data/train": self.size("train"), "data/val": self.size("val")}

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if stage == TrainerFn.FITTING:
            folders, others = self._layout
            drawn = "test" not in self.paths and not self.has_own("test")
            test = f", {self.size('test'):,} held out to test" if drawn and self.size("test") else ""
            self.say(
                f"Photos: {self.size('train'):,} to train on, {self.size('val'):,} to validate{test}. "
                f"{len(self.classes)} classes: {', '.join(self.classes[:12])}{', ...' * (len(self.classes) > 12)}."
            )
            if drawn and "test" in folders:
                self.say(f"The photos in {folders['test'].folder} have no labels; they are for `zoo predict`.")
            for folder in others:
                self.say(f"The photos in {folder} are in no train, val or test folder, and are not used.")

    def train_dataloader(self) -> Batches:
        self.store(self.part_of("val"))  # a damaged photo is named before training, not after its first epoch
        return super().train_dataloader()

    def test_dataloader(self) -> Batches:
        require(
            self.size("test"),
            f"There are no labelled test photos in {self.paths.get('train')}.\n"
            "Use `zoo validate`, give --data.test_path, or label unlabelled photos with `zoo predict`.",
        )
        return super().test_dataloader()
