"""From a table's rows to a network's input, the same way in training and in prediction."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from datamodules.codec import Codec
from datamodules.errors import require
from datamodules.tables import column_key, read_table
from datamodules.tabular.columns import Column

if TYPE_CHECKING:
    import pandas as pd

VALUES_AT_ONCE = 2**22


@dataclass(eq=False)
class Rows:
    """Encoded rows. Categories stay numbers until a batch needs them as features."""

    numbers: Tensor  # (N, numeric columns)
    ones: Tensor  # (N, other columns): the feature that is 1, or `width` for none
    width: int

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: Tensor) -> Tensor:
        numbers = self.numbers.index_select(0, rows)
        if not self.ones.shape[1]:
            return numbers
        x = numbers.new_zeros(len(rows), self.width + 1).scatter_(1, self.ones.index_select(0, rows).long(), 1.0)
        x[:, : numbers.shape[1]] = numbers
        return x[:, :-1]


@dataclass(frozen=True)
class TableCodec(Codec):
    """How rows become features, numbers first, and outputs become answers.

    Args:
        columns: Those that are used.
        target: How a target that is a number is scaled. One that is a class has only its name here.
        classes: The names of the classes, if the target is one.
        identifier: The column that names the rows, if there was one.
    """

    kind: ClassVar[str] = "table"
    columns: tuple[Column, ...] = field(repr=False)
    target: Column | None = None
    classes: tuple[str, ...] = ()
    identifier: str | None = None

    def __post_init__(self) -> None:
        def restored(column: Any) -> Any:  # a checkpoint has dicts
            return Column(**column) if isinstance(column, dict) else column

        object.__setattr__(self, "columns", tuple(map(restored, self.columns)))
        object.__setattr__(self, "target", restored(self.target))

    @property
    def features(self) -> list[str]:
        """Their names, in order."""
        numeric = [column.name for column in self.columns if not column.categories]
        return numeric + [f"{column.name}={each}" for column in self.columns for each in column.categories]

    def sizes(self) -> dict[str, Any]:
        return {"features": len(self.features)} | ({"num_classes": len(self.classes)} if self.classes else {})

    @property
    def answers(self) -> Any:
        return self.classes or self.target

    def relabelled(self, own: Any) -> "TableCodec":
        same = self.target and column_key(self.target.name) == column_key(own.target.name)
        return replace(own, columns=self.columns, target=self.target if same else own.target)

    def read(self, given: Any, encoding: str = "utf-8") -> "pd.DataFrame":
        """A file, a DataFrame or a list of dicts, with the columns in any order."""
        import pandas as pd

        names = [column.name for column in self.columns]
        if isinstance(given, list | tuple) and given and all(isinstance(each, str | os.PathLike) for each in given):
            require(len(given) == 1, "Give one file at a time.")
            (given,) = given
        if isinstance(given, str | os.PathLike):
            require((path := Path(given).expanduser()).is_file(), f"{given} is no file.\nGive a table.")
            numeric, advice = [each.name for each in self.columns if not each.categories], "The model needs those."
            return read_table(path, names, encoding, [self.identifier or ""], advice, numeric)
        if not isinstance(given, pd.DataFrame):
            rows = [] if isinstance(given, Mapping) else list(given)
            require(
                rows and all(isinstance(row, Mapping) for row in rows), "Give a file, a DataFrame or a list of dicts."
            )
            given = pd.DataFrame([{column_key(name): value for name, value in row.items()} for row in rows])
        frame = given.rename(columns=column_key).reset_index(drop=True)
        missing = [name for name in names if list(frame).count(name) != 1]
        require(not missing, f"The model needs each of these columns once: {', '.join(missing[:8])}.")
        return frame

    def encode(self, frame: "pd.DataFrame") -> Rows:
        """All rows of a frame."""
        numeric = [column for column in self.columns if not column.categories]
        others = [column for column in self.columns if column.categories]
        numbers, ones = np.empty((len(frame), len(numeric)), np.float32), np.empty((len(frame), len(others)), np.int32)
        for place, column in enumerate(numeric):
            numbers[:, place] = column.read(frame)
        first, width = len(numeric), len(self.features)
        for place, column in enumerate(others):
            ones[:, place] = np.where((found := column.read(frame)) < 0, width, first + found)
            first += len(column.categories)
        return Rows(torch.from_numpy(numbers), torch.from_numpy(ones), width)

    def batches(self, given: Any) -> Iterator[Tensor]:
        """The features of what `read` takes, some rows at a time."""
        rows = self.encode(self.read(given))
        return (rows[some] for some in torch.arange(len(rows)).split(rows_at_once(rows.width)) if len(some))


def rows_at_once(features: int) -> int:
    """In evaluation and prediction."""
    return max(1, min(2048, VALUES_AT_ONCE // features))
