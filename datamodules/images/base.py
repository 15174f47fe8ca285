"""The base of image data sets: splits, the codec, and batches made by one gather."""

import hashlib
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from datamodules.base import DataModule, Gather, Split
from datamodules.batches import Key
from datamodules.errors import require
from datamodules.images import augment
from datamodules.images.codec import ImageCodec
from datamodules.images.store import ImageStore, Samples, Statistics, Streamed, statistics
from datamodules.splits import Size, divide, stratified_order

Part = Split  # a set of images as it is published or saved. A split without one comes out of the training part


class ImageDataModule(DataModule[ImageCodec]):
    """Labelled images. A subclass names its `classes` and implements `read`.

    Args:
        val_size: Samples, or a share, held out of the training set for validation. The same ones for every seed.
        train_size: Train on only this many samples, or this share, with the classes in proportion.
        image_size: Resize to this side. By default the images keep their size.
        crop: Shift training images by up to this many pixels (pad, then crop).
        area: Cut a random window of at least this share of the area out of each training image, and enlarge it.
        flip: Mirror half of the training images.
        rotate: Rotate training images by up to this many degrees.
        scale: Zoom training images by up to this share, in or out.
        cutout: Blank a square of this side in each training image.
        mixup: Blend pairs of training samples, with shares drawn from Beta(mixup, mixup).
        standardise: Give each channel a mean of 0 and a deviation of 1. Otherwise pixels run from 0 to 1.
        transform: A torchvision transform, or a list of them, applied to each training image first.
    """

    codec_type: ClassVar[type[ImageCodec]] = ImageCodec
    classes: tuple[str, ...]

    def __init__(
        self,
        batch_size: int = 128,
        val_size: int | float = 5000,
        train_size: int | float | None = None,
        image_size: int | None = None,
        crop: int = 0,
        area: float = 1.0,
        flip: bool = False,
        rotate: float = 0.0,
        scale: float = 0.0,
        cutout: int = 0,
        mixup: float = 0.0,
        standardise: bool = True,
        transform: Callable[[Any], Any] | list[Callable[[Any], Any]] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(batch_size=batch_size, **kwargs)
        amounts = {"val_size": val_size, "crop": crop, "rotate": rotate, "cutout": cutout, "mixup": mixup}
        for name, amount in amounts.items():
            require(amount >= 0, f"{name} must not be negative, but is {amount}.")
        require(0 <= scale < 1, f"scale is a share from 0 to below 1, not {scale}.")
        require(0 < area <= 1, f"area is a share above 0 and up to 1, not {area}.")
        require(image_size is None or image_size >= 1, f"image_size must be at least 1, not {image_size}.")
        self.val_size, self.train_size, self.image_size = val_size, train_size, image_size
        self.crop, self.area, self.flip, self.rotate, self.scale = crop, area, flip, rotate, scale
        self.cutout, self.mixup, self.transform = cutout, mixup, transform
        self.standardise = standardise
        self._stores: dict[Part, ImageStore] = {}

    def read(self, part: Part) -> ImageStore:
        """The published training or test images."""
        raise NotImplementedError

    def part_of(self, split: Split) -> Part:
        """The part that holds a split."""
        return "test" if split == "test" else "train"

    def store(self, part: Part) -> ImageStore:
        """What `read` gives, read once."""
        if part not in self._stores:
            self._stores[part] = self.read(part)
        return self._stores[part]

    def labels(self, part: Part) -> Tensor:
        """The labels of a whole part."""
        return self.store(part).labels

    def held_out(self) -> dict[str, Size]:
        """The sizes of the splits that come out of the training part."""
        return {"val": self.fold or self.val_size}

    def splits_itself(self) -> bool:
        return "val" in self.held_out()

    @cached_property
    def _divided(self) -> dict[str, Tensor]:
        return divide(stratified_order(self.labels("train")), self.held_out(), self.train_size)

    def indices(self, split: Split) -> Tensor:
        """Where a split's samples are in their part."""
        part = self.part_of(split)
        return self._divided[split] if part == "train" else torch.arange(len(self.labels(part)))

    def size(self, split: Split) -> int:
        return len(self.indices(split))

    def class_counts(self) -> Tensor:
        """Training samples per class."""
        return self.labels("train")[self.indices("train")].bincount(minlength=len(self.classes))

    def fingerprint(self, split: Split) -> str:
        content = self.store(self.part_of(split)).digest.encode() + self.indices(split).numpy().tobytes()
        return hashlib.sha256(content).hexdigest()[:16]

    def fit_codec(self) -> ImageCodec:
        store = self.store("train")
        size = self.image_size or self.dictated.get("size") or store.pixels.shape[1]
        mean, std = (self.dictated["mean"], self.dictated["std"]) if "mean" in self.dictated else self.statistics()
        if not (self.standardise or "mean" in self.dictated):
            mean, std = (0.0,) * len(mean), (1.0,) * len(std)
        return ImageCodec(self.classes, size, mean, std, mirror=self.flip)

    def statistics(self) -> Statistics:
        """Each channel's mean and deviation over the training split."""
        return statistics(self.store("train").moments[self.indices("train")])

    def adopt(self, codec: ImageCodec) -> None:
        self.check_classes(codec.classes)
        super().adopt(codec)

    def check_classes(self, classes: tuple[str, ...]) -> None:
        """Refuse a model that was trained on other classes."""
        require(
            classes == self.classes,
            f"The model's classes ({', '.join(classes[:12])}) are not the data's ({', '.join(self.classes[:12])}).\n"
            "Score it on data with the classes that it was trained on.",
        )

    @property
    def eval_batch_size(self) -> int:
        return max(self.batch_size, min(1024, 2**19 // self.codec.size**2))

    def gatherer(self, split: Split) -> Gather:
        store, members = self.store(self.part_of(split)), self.indices(split)
        samples = Samples(store.pixels, store.labels, members)
        trainer = self.running_trainer
        gather = partial(self._gather, split, samples.near(trainer.strategy.root_device) if trainer else samples)
        if isinstance(store.pixels, Streamed):
            vars(gather)["prefetch"] = samples.prefetch
        return gather

    def _gather(self, split: Split, samples: Samples, indices: Tensor, key: Key | None) -> tuple[Tensor, Tensor]:
        x, y = samples.take(indices)
        x = self.distort(x, split, indices, key)
        options = (
            self.transform,
            self.crop,
            self.area < 1,
            self.flip,
            self.rotate,
            self.scale,
            self.cutout,
            self.mixup,
        )
        if key is None or not any(options):
            return self.codec.encode(x), y
        return self._augmented(x, y, np.random.default_rng(key))

    def distort(self, x: Tensor, split: Split, indices: Tensor, key: Key | None) -> Tensor:
        """For a data set that is made from stored images on the fly: its samples, from 0 to 255."""
        return x

    def _augmented(self, x: Tensor, y: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        if self.transform:
            x = augment.transform_each(x, self.transform, rng)
        if self.crop:
            x = augment.random_crop(x, self.crop, rng)
        if self.area < 1:
            x = augment.random_window(x, self.area, rng)
        if self.flip:
            x = augment.random_flip(x, rng)
        if self.rotate or self.scale:
            x = augment.random_affine(x, self.rotate, self.scale, rng)
        x = self.codec.encode(x)
        if self.cutout:
            x = augment.cutout(x, self.cutout, rng)
        if self.mixup:
            x, y = augment.mixup(x, y, len(self.classes), self.mixup, rng)
        return x, y
