"""H. G. Wells's novel of 1895, as Dive into Deep Learning reads it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from datamodules.base import Split
from datamodules.download import RawFile, fetched
from datamodules.storage import data_dir
from datamodules.text.text_file import TextFile
from datamodules.text.vocabulary import Vocabulary

NOVEL = RawFile(
    "timemachine.txt",
    "https://d2l-data.s3-accelerate.amazonaws.com/timemachine.txt",
    178_979,
    "8424dbd9532ac81f7e5f0b6add90e6952baea29158309d7d1bf3884f4e12c516",
)


class TimeMachine(TextFile):
    """The Time Machine, reduced to a-z and space. The last tenth is the test split.

    Args:
        val_size: The characters, or the share, held out for validation just before that tenth.
    """

    def __init__(self, val_size: int | float = 0.05, **kwargs: Any) -> None:
        super().__init__(path=None, val_path=None, test_path=None, val_size=val_size, encoding="utf-8", **kwargs)
        self.blank = replace(self.blank, lowercase=True, letters_only=True)

    def path_of(self, split: Split) -> Path:
        return fetched(NOVEL, data_dir() / "timemachine")

    def blocks(self, split: Split) -> Iterator[str]:
        yield "".join(Vocabulary("char", lowercase=True, letters_only=True).cut("".join(super().blocks(split))))
