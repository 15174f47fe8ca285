"""What the DataModules for a user's own files share."""

import os
from collections.abc import Collection
from pathlib import Path

from datamodules.base import Split
from datamodules.errors import UserError, require
from datamodules.splits import Fold, Size

SYSTEM_FOLDERS = {"__macosx", "@eadir", "$recycle.bin", "system volume information"}
MAX_UNPACKED = 2 * 2**30  # bytes in an archive


def limit_unpacked(archive: object, size: int) -> None:
    """Refuse an archive that holds too many bytes."""
    require(
        size <= MAX_UNPACKED, f"{archive} unpacks to over {MAX_UNPACKED / 2**30:g} GiB, the limit.\nUnpack it first."
    )


def is_hidden(name: str) -> bool:
    """Whether a file or folder belongs to an operating system and not to the user."""
    return name.startswith(".") or name.lower() in SYSTEM_FOLDERS


def files_below(folder: Path, suffixes: Collection[str]) -> list[str]:
    """The visible files with one of the endings, in any letter case, at any depth and in name order."""

    def refuse(error: OSError) -> None:
        raise UserError(f"Cannot read the folder {error.filename}: {error.strerror}.")

    found, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # a link has led back here
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        wanted = (name for name in names if name.lower().endswith(tuple(suffixes)) and not is_hidden(name))
        found += [f"{parent}{os.sep}{name}" for name in wanted]
    return sorted(found)


def file_in(folder: Path, name: str) -> Path:
    """A folder's file of a name, in any letter case. A file stands for its folder."""
    folder = folder if folder.is_dir() else folder.parent
    found = [file for file in sorted(folder.iterdir()) if file.name.lower() == name]
    require(found, f"{folder} holds no {name}.")
    return found[-1]


class UserFiles:
    """A mixin for data under `path`. A split that has no files of its own is drawn from the training files."""

    fold: Fold | None

    def set_paths(self, path: str | Path | None, val_path: str | Path | None, test_path: str | Path | None) -> None:
        """Note where the files are."""
        given: dict[Split, str | Path | None] = {"train": path, "val": val_path, "test": test_path}
        self.paths = {split: Path(each).expanduser().absolute() for split, each in given.items() if each}

    def path_of(self, split: Split) -> Path:
        """The path that was given for a split, which must exist."""
        flag = "--data.path" if split == "train" else f"--data.{split}_path"
        require(split in self.paths, f"{type(self).__name__} needs to know where your files are.\nGive {flag}.")
        require(self.paths[split].exists(), f"{self.paths[split]} does not exist.\nCheck {flag}.")
        return self.paths[split]

    def has_own(self, split: Split) -> bool:
        """Whether a split has files of its own."""
        return split in self.paths

    def splits_itself(self) -> bool:
        """Whether the validation split is drawn from the training files."""
        return not self.has_own("val")

    def shares(self, val_size: int | float, test_size: int | float | None) -> dict[str, Size]:
        """What is held out of the training files. Where the user has set validation aside, by default nothing is."""
        test_size = (0 if self.has_own("val") else 0.1) if test_size is None else test_size
        require(min(val_size, test_size) >= 0, "val_size and test_size must not be negative.")
        sizes: dict[Split, Size] = {
            "test": test_size,
            "val": self.fold or val_size,
        }  # test first: val_size leaves it alone
        return {split: size for split, size in sizes.items() if not self.has_own(split)}
