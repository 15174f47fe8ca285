"""Labelled sequences from the user's own files."""

from functools import cached_property
from pathlib import Path
from typing import Any

from datamodules.base import Split
from datamodules.errors import require
from datamodules.labels import key
from datamodules.sequences.base import Example, SequenceDataModule
from datamodules.tables import column_key, read_table
from datamodules.user_files import UserFiles


class OwnSequences(UserFiles, SequenceDataModule[Any]):
    """A subclass reads the `whole` of one path.

    Args:
        path: The training data.
        val_path: Validation data, if it is not to come out of `path`.
        test_path: Test data, if it is not to come out of `path`.
        val_size: Without a val_path: the samples, or the share, held out for validation.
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

    def whole(self, split: Split) -> list[Example]:
        """All examples in the files that were given for a split."""
        raise NotImplementedError

    def rows(self, path: Path, inputs: str, labels: str, advice: str = "") -> list[tuple[str, str]]:
        """Two columns of a table, without the rows that lack either."""
        table = read_table(path, [inputs, labels], self.encoding, advice=advice)
        given, named = table[column_key(inputs)].tolist(), table[column_key(labels)].tolist()
        present = {label for label in set(named) if key(label)}
        rows = [(each, label) for each, label in zip(given, named, strict=True) if each and label in present]
        require(rows, f"No row of {path} has both {inputs} and {labels}.")
        self.dropped += len(table) - len(rows)
        return rows

    @cached_property
    def _divided(self) -> dict[str, list[Example]]:
        return self.divide(self.whole("train"), self.shares(self.val_size, self.test_size))

    def read(self, split: Split) -> list[Example]:
        return self.whole(split) if split != "train" and self.has_own(split) else self._divided[split]
