"""The user's own sentence pairs."""

from functools import cached_property
from pathlib import Path
from typing import Any

from datamodules.base import Split
from datamodules.errors import require
from datamodules.splits import divide_groups
from datamodules.text.bitext import Bitext
from datamodules.text.files import sentence
from datamodules.text.pair_files import Pair, from_aligned, from_table
from datamodules.user_files import UserFiles


class ParallelText(UserFiles, Bitext):
    """Your sentence pairs: a tab-separated file, a zip of one, or two files whose lines match.

    All translations of one sentence go to the same split.

    Args:
        path: Lines of source, tab, target; a third column is ignored. With a target_path, the sources alone.
        val_path: Validation pairs, if they are not to come out of `path`.
        test_path: Test pairs, if they are not to come out of `path`.
        target_path: The translations of `path`, line by line.
        val_target_path: Those of `val_path`.
        test_target_path: Those of `test_path`.
        val_size: Without a val_path: the different sources, or their share, held out for validation.
        test_size: Without a test_path: those held out for testing. By default a tenth, and none with a val_path.
        encoding: The files' encoding.
    """

    def __init__(
        self,
        path: str | None = None,
        val_path: str | None = None,
        test_path: str | None = None,
        target_path: str | None = None,
        val_target_path: str | None = None,
        test_target_path: str | None = None,
        val_size: int | float = 0.1,
        test_size: int | float | None = None,
        encoding: str = "utf-8",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.set_paths(path, val_path, test_path)
        given: dict[Split, str | None] = {"train": target_path, "val": val_target_path, "test": test_target_path}
        self.targets = {split: Path(each).expanduser().absolute() for split, each in given.items() if each}
        self.val_size, self.test_size, self.encoding = val_size, test_size, encoding

    def _files(self, split: Split) -> list[Path]:
        if target := self.targets.get(split):
            require(target.exists(), f"{target} does not exist.\nCheck the path of the translations.")
        return [self.path_of(split), *[target] * bool(target)]  # type: ignore[list-item]

    def sources(self) -> list[Path]:
        splits: list[Split] = ["train", *self.paths, *self.targets]
        return [path for split in dict.fromkeys(splits) for path in self._files(split)]

    def reading(self) -> object:
        return super().reading(), self.shares(self.val_size, self.test_size), list(self.targets), self.encoding

    def _whole(self, split: Split) -> list[Pair]:
        source, *target = self._files(split)
        pairs = from_aligned(source, target[0], self.encoding) if target else from_table(source, self.encoding)
        require(pairs := self.complete(pairs), f"{source} holds no sentence with a translation.")
        return pairs

    @cached_property
    def _divided(self) -> dict[str, list[Pair]]:
        held_out = self.shares(self.val_size, self.test_size)
        return divide_groups(self._whole("train"), lambda pair: sentence(pair[0]).casefold(), None, held_out)

    def read(self, split: Split) -> list[Pair]:
        return self._whole(split) if split != "train" and self.has_own(split) else self._divided[split]
