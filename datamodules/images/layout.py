"""Which photos in a folder belong to which split and class."""

import os
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from datamodules.base import Split
from datamodules.errors import UserError, require
from datamodules.images.files import find_images

SPLIT_FOLDERS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing", "evaluation"), "test"),
}
# 10_3.jpg, cat.12.jpg, great_dane_7.jpg; but not what cameras write: IMG_0042.jpg, 20240131_120000.jpg.
LABEL_IN_NAME = re.compile(
    r"(?!(?:img|image|dsc[fn]?|pxl|photo|pic|scan|screenshot|frame|file)[_.])(?:0*(\d{1,4})|(\D+?))[_.]\d+\.\w+",
    re.IGNORECASE,
)


def key(name: str) -> str:
    """Class names that differ only in letter case or in how accents are stored are the same."""
    return unicodedata.normalize("NFC", name).casefold()


@dataclass(frozen=True)
class Photos:
    """The pictures below a folder."""

    folder: str
    files: list[str]

    @classmethod
    def at(cls, path: Path) -> "Photos":
        """All of them."""
        require(path.is_dir(), f"{path} is not a folder.\nGive the folder of the photos; unpack an archive first.")
        return cls(str(path), find_images(path))

    def subfolders(self) -> dict[str, "Photos"]:
        """By the folder directly below this one; under "" those that lie in none."""
        groups = defaultdict(list)
        for file in self.files:
            first, separator, _ = file[len(self.folder) + 1 :].partition(os.sep)
            groups[first if separator else ""].append(file)
        return {name: Photos(str(Path(self.folder, name)), files) for name, files in groups.items()}

    def unwrapped(self) -> "Photos":
        """Without the folders that hold nothing but one more folder of folders, as unpacking leaves them."""
        (name, inner), *others = self.subfolders().items()
        is_wrapper = name and not others and name.lower() not in SPLIT_FOLDERS and "" not in inner.subfolders()
        return inner.unwrapped() if is_wrapper else self

    def labels(self) -> list[str] | None:
        """Each file's class, from its folder or else from its name. None if no file has one."""
        groups = self.unwrapped().subfolders()
        if "" in groups and len(groups) > 1:
            raise UserError(f"{groups[''].files[0]} lies beside the class folders.\nMove it into one, or out of them.")
        names = [file.rpartition(os.sep)[2] for file in self.files] if len(groups) == 1 else []
        in_names = [LABEL_IN_NAME.fullmatch(name) for name in names]
        labels = [match[1] or match[2] for match in in_names if match]
        if len(labels) == len(self.files) and ("" in groups or len(set(labels)) > 1):
            return labels
        if "" not in groups:
            by_file = {file: name for name, group in groups.items() for file in group.files}
            return [by_file[file] for file in self.files]
        if labels:
            raise UserError(
                f"{self.files[in_names.index(None)]} has no class in its name, as the photos beside it have.\n"
                "Name it LABEL_NUMBER, or move it away."
            )
        return None

    def splits(self) -> tuple[dict[Split, "Photos"], list[str]]:
        """The photos of each split that has a folder, and the folders that belong to none."""
        groups = self.unwrapped().subfolders()
        found: dict[Split, Photos] = {}
        for name, group in groups.items():
            if (split := SPLIT_FOLDERS.get(name.lower())) and found.setdefault(split, group) is not group:
                raise UserError(
                    f"Both {found[split].folder} and {group.folder} are named like the {split} split.\nRename one."
                )
        train = found.get("train")
        if train and (len(found) > 1 or len(groups) == 1 or "" not in train.subfolders()):  # else: pictures of trains
            return found, [group.folder for name, group in groups.items() if name.lower() not in SPLIT_FOLDERS]
        for name in groups:
            require(
                name.lower() not in ("val", "validation", "test", "testing"),
                f"{groups[name].folder} is named like a split, but there is no train folder beside it.\n"
                "Move the classes into a folder named train, or rename it if it is a class.",
            )
        return {"train": self}, []
