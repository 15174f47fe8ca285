"""The handwritten digits that ship inside scikit-learn (Alpaydin and Kaynak, UCI)."""

from typing import Any

import numpy as np
import torch

from datamodules.images.base import ImageDataModule, Part
from datamodules.images.store import ImageStore
from datamodules.splits import stratified_order

TEST_SIZE = 360


class Digits(ImageDataModule):
    """8x8 grey digits that need no download: 1,257 train, 180 validation, 360 test."""

    classes = tuple("0123456789")

    def __init__(self, batch_size: int = 32, val_size: int | float = 180, **kwargs: Any) -> None:
        super().__init__(batch_size=batch_size, val_size=val_size, **kwargs)

    def read(self, part: Part) -> ImageStore:
        from sklearn.datasets import load_digits  # half a second that other data sets should not pay

        values, labels = load_digits(return_X_y=True)  # from 0 to 16
        order = stratified_order(torch.from_numpy(labels)).numpy()
        chosen = np.sort(order[:TEST_SIZE] if part == "test" else order[TEST_SIZE:])
        return ImageStore.of(np.rint(values[chosen] * 255 / 16).astype(np.uint8).reshape(-1, 8, 8, 1), labels[chosen])
