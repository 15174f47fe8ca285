"""Everyday sentences from tatoeba.org, in the files of manythings.org/anki."""

import re
from pathlib import Path
from typing import Any

from datamodules.base import Split
from datamodules.download import RawFile, fetched
from datamodules.errors import require
from datamodules.storage import data_dir
from datamodules.text.parallel_text import ParallelText

FRENCH = "https://d2l-data.s3-accelerate.amazonaws.com/fra-eng.zip"  # the textbook's edition


class Tatoeba(ParallelText):
    """Everyday English sentences with their translations: 167,130 pairs in French.

    Args:
        language: The other language's three-letter code, such as fra, deu or cmn for Mandarin.
        val_size: The different English sentences, or their share, held out for validation.
        test_size: Those held out for testing.
    """

    def __init__(
        self, language: str = "fra", val_size: int | float = 0.02, test_size: int | float = 0.05, **kwargs: Any
    ) -> None:
        super().__init__(val_size=val_size, test_size=test_size, **kwargs)
        require(re.fullmatch("[a-z]{3}", language), f"language is a code such as fra, deu or cmn, not {language!r}.")
        self.language = language

    def path_of(self, split: Split) -> Path:
        if self.has_own(split) or split != "train":
            return super().path_of(split)
        folder = data_dir() / "tatoeba" / f"{self.language}-eng"
        if (archive := folder.with_suffix(".zip")).exists():
            return archive
        url = FRENCH if self.language == "fra" else f"https://www.manythings.org/anki/{archive.name}"
        return fetched(RawFile(f"{self.language}.txt", url), folder)  # reissued often, so it has no known hash
