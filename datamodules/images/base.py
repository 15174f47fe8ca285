"""The base of image data sets: splits, the codec, and batches made by one gather."""

import hashlib
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from torch import Tensor

from datamodules.base import DataModule, Gather, Split
from datamodules.batches import Key
from datamodules.errors import require
from datamodules.images import augment
from datamodules.images.codec import ImageCodec
from datamodules.images.store import ImageStore
from datamodules.splits import count, stratified_order

Part = Literal["train", "test"]  # as published: validation samples come out of the training part


class ImageDataModule(DataModule[ImageCodec]):
    """Labelled images. A subclass names its `classes` and implements `read`.

    Args:
        val_size: Samples, or a share, held out of the training set for validation. The same ones for every seed.
        train_size: Train on only this many samples, or this share, with the classes in proportion.
        image_size: Resize to this side. By default the images keep their size.
        crop: Shift training images by up to this many pixels (pad, then crop).
        flip: Mirror half of the training images.
        rotate: Rotate training images by up to this many degrees.
        scale: Zoom training images by up to this share, in or out.
        cutout: Blank a square of this side in each training image.
        mixup: Blend pairs of training samples, with shares drawn from Beta(mixup, mixup).
        transform: A torchvision transform, or a list of them, applied to each training image first.
    """

    classes: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        batch_size: int = 128,
        val_size: int | float = 5000,
        train_size: int | float | None = None,
        image_size: int | None = None,
        crop: int = 0,
        flip: bool = False,
        rotate: float = 0.0,
        scale: float = 0.0,
        cutout: int = 0,
        mixup: float = 0.0,
        transform: Callable[[Any], Any] | list[Callable[[Any], Any]] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(batch_size=batch_size, **kwargs)
        amounts = {"val_size": val_size, "crop": crop, "rotate": rotate, "cutout": cutout, "mixup": mixup}
        for name, amount in amounts.items():
            require(amount >= 0, f"{name} must not be negative, but is {amount}.")
        require(0 <= scale < 1, f"scale is a share from 0 to below 1, not {scale}.")
        require(image_size is None or image_size >= 1, f"image_size must be at least 1, not {image_size}.")
        self.val_size, self.train_size, self.image_size = val_size, train_size, image_size
        self.crop, self.flip, self.rotate, self.scale = crop, flip, rotate, scale
        self.cutout, self.mixup, self.transform = cutout, mixup, transform
        self._stores: dict[Part, ImageStore] = {}

    def read(self, part: Part) -> ImageStore:
        """The published training or test images."""
        raise NotImplementedError

    def _store(self, split: Split) -> ImageStore:
        part: Part = "test" if split == "test" else "train"
        if part not in self._stores:
            self._stores[part] = self.read(part)
        return self._stores[part]

    @cached_property
    def _train_and_val(self) -> dict[str, Tensor]:
        order = stratified_order(self._store("train").labels)
        held_out = count(self.val_size, len(order))
        left = len(order) - held_out
        require(left > 0, f"val_size {self.val_size} leaves none of the {len(order):,} samples for training.")
        kept = left if self.train_size is None else count(self.train_size, left)
        require(0 < kept <= left, f"train_size {self.train_size} must select from 1 to {left:,} samples.")
        return {"val": order[:held_out].sort().values, "train": order[held_out : held_out + kept].sort().values}

    def indices(self, split: Split) -> Tensor:
        """Where a split's samples are in the published training or test set."""
        return torch.arange(len(self._store(split).labels)) if split == "test" else self._train_and_val[split]

    def size(self, split: Split) -> int:
        return len(self.indices(split))

    def class_counts(self) -> Tensor:
        """Training samples per class."""
        return self._store("train").labels[self.indices("train")].bincount(minlength=len(self.classes))

    def fingerprint(self, split: Split) -> str:
        content = self._store(split).digest.encode() + self.indices(split).numpy().tobytes()
        return hashlib.sha256(content).hexdigest()[:16]

    def fit_codec(self) -> ImageCodec:
        store = self._store("train")
        size = self.image_size or store.pixels.shape[1]
        return ImageCodec(self.classes, size, *store.statistics(self.indices("train")))

    @property
    def eval_batch_size(self) -> int:
        return max(self.batch_size, min(1024, 2**19 // self.codec.size**2))

    def gatherer(self, split: Split) -> Gather:
        store, indices = self._store(split), self.indices(split)
        pixels, labels = store.pixels, store.labels
        device = trainer.strategy.root_device if (trainer := self.running_trainer) else pixels.device
        if device.type == "cuda" and 4 * pixels[0].nbytes * len(indices) < torch.cuda.mem_get_info(device)[0]:
            pixels, labels = pixels[indices].to(device), labels[indices].to(device)
            indices = torch.arange(len(indices))
        return partial(self._gather, pixels, labels, indices)

    def _gather(
        self, pixels: Tensor, labels: Tensor, members: Tensor, indices: Tensor, key: Key | None
    ) -> tuple[Tensor, Tensor]:
        rows = members.index_select(0, indices).to(pixels.device, non_blocking=True)
        x, y = pixels.index_select(0, rows).permute(0, 3, 1, 2), labels.index_select(0, rows)
        options = (self.transform, self.crop, self.flip, self.rotate, self.scale, self.cutout, self.mixup)
        if key is None or not any(options):
            return self.codec.encode(x), y
        return self._augmented(x, y, np.random.default_rng(key))

    def _augmented(self, x: Tensor, y: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        if self.transform:
            x = augment.transform_each(x, self.transform, rng)
        if self.crop:
            x = augment.random_crop(x, self.crop, rng)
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
