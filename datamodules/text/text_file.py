"""The user's own running text."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from datamodules.base import Split
from datamodules.errors import require
from datamodules.splits import Fold, count
from datamodules.text.corpus import Corpus
from datamodules.text.files import in_blocks, running_text
from datamodules.user_files import UserFiles


class TextFile(UserFiles, Corpus):
    """Your text in any script, for a language model. Its end is held out: first validation, then test.

    Args:
        path: A text file, which may be gzipped or alone in a zip.
        val_path: Validation text, if it is not to come out of `path`.
        test_path: Test text, if it is not to come out of `path`.
        val_size: Without a val_path: the characters, or the share, held out for validation.
        test_size: Without a test_path: those held out for testing. By default a tenth, and none with a val_path.
        encoding: The files' encoding.
    """

    def __init__(
        self,
        path: str | None = None,
        val_path: str | None = None,
        test_path: str | None = None,
        val_size: int | float = 0.1,
        test_size: int | float | None = None,
        encoding: str = "utf-8",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.set_paths(path, val_path, test_path)
        self.val_size, self.test_size, self.encoding = val_size, test_size, encoding

    def sources(self) -> list[Path]:
        return [self.path_of("train"), *(self.path_of(split) for split in self.paths if split != "train")]

    def reading(self) -> object:
        return self.shares(self.val_size, self.test_size), self.encoding

    def blocks(self, split: Split) -> Iterator[str]:
        """All the text in the file that was given for a split."""
        return in_blocks(running_text(self.path_of(split), self.encoding))

    @cached_property
    def _ranges(self) -> dict[str, list[tuple[int, int]]]:
        end = total = sum(map(len, self.blocks("train")))
        require(total, f"{self.path_of('train')} holds no text.")
        ranges: dict[str, list[tuple[int, int]]] = {}
        for split, size in self.shares(self.val_size, self.test_size).items():
            if isinstance(size, Fold):
                first, last = size.stretch(end)
                return ranges | {split: [(first, last)], "train": [(0, first), (last, end)]}
            start = end - count(size, total)
            require(start > 0, f"{split}_size {size} leaves none of the {total:,} characters for training.")
            ranges[split], end = [(start, end)], start
        return ranges | {"train": [(0, end)]}

    def text(self, split: Split) -> Iterator[str]:
        if split != "train" and self.has_own(split):
            yield from self.blocks(split)
            return
        for start, end in self._ranges[split]:
            for block in self.blocks("train"):
                if start < len(block) and end > 0:
                    yield block[_between_words(block, start) : _between_words(block, end)]
                start, end = start - len(block), end - len(block)


def _between_words(block: str, place: int) -> int:
    """The place, moved to the end of the word that it is in."""
    gap = re.compile(r"\s").search(block, place, place + 32)
    return 0 if place <= 0 else gap.start() if gap else place
