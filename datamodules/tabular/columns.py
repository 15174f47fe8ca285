"""What to do with each of a table's columns, decided on its training rows."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from datamodules import labels
from datamodules.cells import as_numbers, distinct, numbers
from datamodules.errors import require

if TYPE_CHECKING:
    import pandas as pd

MAX_CATEGORIES = 1000
SKEWED = 0.75
IDENTIFIER = re.compile(r"(.*[ _.-])?(id|uuid|key)|index|idx|row|no\.?|nr\.?|#|unnamed: \d+", re.IGNORECASE)
CAMEL_ID = re.compile(r".*[a-z](Id|ID)")
ADVICE = "Correct it, or name the column in --data.categorical or --data.ignore."


@dataclass(frozen=True)
class Column:
    """Categories, each of which becomes a feature that is 0 or 1; or else numbers, as `(x - mean) / std`.

    With `log`, x is the logarithm of the number plus `shift`. A gap is a category of its own, or the number `fill`.
    """

    name: str
    categories: tuple[str, ...] = ()
    mean: float = 0.0
    std: float = 1.0
    fill: float = 0.0
    log: bool = False
    shift: float = 1.0

    @classmethod
    def of_numbers(cls, name: str, values: np.ndarray, standardise: bool = True, **options: Any) -> "Column":
        """Fitted on some numbers."""
        known = cls(name, **options).encode(values[~np.isnan(values)]).astype(np.float64)
        mean, std = (float(known.mean()), float(known.std()) or 1.0) if standardise else (0.0, 1.0)
        return cls(name, (), mean, std, float(known.mean()), **options)

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Numbers as a network takes them."""
        x = np.log(np.maximum(values, 0) + self.shift) if self.log else values
        return (np.where(np.isnan(x), self.fill, x) - self.mean) / self.std

    def decode(self, x: Any) -> Any:
        """A tensor of encoded numbers in the column's own units."""
        values = x * self.std + self.mean
        return values.exp() - self.shift if self.log else values

    def read(self, frame: "pd.DataFrame") -> np.ndarray:
        """The encoded numbers, or each row's place among the categories, which is -1 for an unseen one."""
        if not self.categories:
            return self.encode(numbers(frame, self.name, ADVICE))
        places, texts = distinct(frame[self.name])
        known = {category: place for place, category in enumerate(self.categories)}
        return np.array([known.get(labels.key(text), -1) for text in texts])[places]


@dataclass(frozen=True)
class Rules:
    """The user's wishes. The names are `column_key`s."""

    ignore: Collection[str] = ()
    categorical: Collection[str] = ()
    numeric: Collection[str] = ()
    standardise: bool = True
    log_skewed: bool = False

    def fit(self, frame: "pd.DataFrame", rows: np.ndarray, name: str) -> tuple[Column | None, str]:
        """A column's treatment by the training `rows`, and that in words."""
        if name in self.ignore:
            return None, "left out, as asked"
        cells, forced = frame[name], name in self.categorical or name in self.numeric
        spelt = frame.attrs.get("names", {}).get(name, name)
        if not forced and (IDENTIFIER.fullmatch(name) or CAMEL_ID.fullmatch(spelt)) and _are_distinct(cells):
            return None, "left out as row identifiers"
        if name not in self.categorical:
            values, wrong = as_numbers(frame, name)
            digits = cells[wrong][:100].astype(str).str.fullmatch(r"\W*\d[\d\W]*")  # numbers in an unclear spelling
            if forced or (~np.isnan(values)).sum() + wrong.sum() * np.mean([*digits, 0]) >= wrong.sum() / 2:
                values = numbers(frame, name, ADVICE) if wrong.any() else values
                if not forced and frame.shape[1] > 2 and values[0] in (0, 1) and (np.diff(values) == 1).all():
                    return None, "left out as row identifiers"
                return self._numbers(name, values[rows])
        return self._categories(name, cells.iloc[rows], forced)

    def _numbers(self, name: str, values: np.ndarray) -> tuple[Column | None, str]:
        known = values[~np.isnan(values)]
        if not len(known) or known.min() == known.max():
            return None, "left out, as they never vary"
        skew = (((known - known.mean()) / known.std()) ** 3).mean() if self.log_skewed else 0
        column = Column.of_numbers(name, values, self.standardise, log=bool(skew > SKEWED and known.min() >= 0))
        done = ["logged"] * column.log + ["standardised"] * self.standardise
        return column, ", ".join(["numbers", *done, *["gaps filled with the mean"] * (len(known) < len(values))])

    def _categories(self, name: str, cells: "pd.Series", forced: bool) -> tuple[Column | None, str]:
        if not forced and len(cells) > 10 and _are_distinct(cells):
            return None, "left out as row identifiers"
        places, texts = distinct(cells)
        categories = sorted({labels.key(text) for text in texts.iloc[np.unique(places)]})
        require(
            len(categories) <= MAX_CATEGORIES,
            f"The column {name} has {len(categories):,} categories, and the limit is {MAX_CATEGORIES:,}.\n"
            "Name it in --data.ignore.",
        )
        return (
            (Column(name, tuple(categories)), "categories")
            if categories[1:]
            else (None, "left out, as they never vary")
        )


def _are_distinct(cells: "pd.Series") -> bool:
    return cells.nunique() > 0.9 * len(cells)
