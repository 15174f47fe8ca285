"""Food-11 (Singla, Yuan and Ebrahimi), as Hung-yi Lee's homework 3 hands it out."""

from functools import cached_property
from pathlib import Path
from typing import Any

from datamodules.base import Split
from datamodules.errors import require
from datamodules.images.folder import ImageFolder
from datamodules.storage import data_dir


class Food11(ImageFolder):
    """Photos of food in the classes 0 to 10: 9,866 train, 3,430 validation, and 3,347 without labels.

    Args:
        path: The folder that holds training, validation and test. By default food11 in ZOO_DATA_DIR.
    """

    def __init__(self, path: str | None = None, batch_size: int = 64, **kwargs: Any) -> None:
        super().__init__(path=path or str(data_dir() / "food11"), batch_size=batch_size, **kwargs)

    def path_of(self, split: Split) -> Path:
        require(
            split != "train" or self.paths[split].exists(),
            f"Food-11 is not in {self.paths['train']}, and downloading it takes a Kaggle login.\n"
            "Unpack the homework's archive there, or give --data.path.",
        )
        return super().path_of(split)

    @cached_property
    def own_classes(self) -> tuple[str, ...]:
        return tuple(map(str, range(11)))
