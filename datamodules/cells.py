"""What a table's cells mean: gaps, and numbers and dates as people write them."""

import re
from typing import TYPE_CHECKING

import numpy as np

from datamodules.errors import require

if TYPE_CHECKING:
    import pandas as pd

GAPS = (
    "",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "<na>",
    "nan",
    "nat",
    "null",
    "none",
    "missing",
    "?",
    "-",
    "--",
    "\u2013",
    "\u2014",
)
POINTS = r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?"  # 1,234.5
COMMAS = r"[-+]?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d+)?(?:e[-+]?\d+)?"  # 1.234,5
DATE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{2,4}|\d{4}([-/.])\d\d?\2\d|\d\d?[ -][a-z]{3,9}[ -]\d\d|[a-z]{3,9} \d\d?, \d{4}"
)
DAYS = ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y"]
DAYS += ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"]
DATE_FORMATS = ["ISO8601", *(day + time for day in DAYS for time in ("", " %H:%M", " %H:%M:%S"))]


def distinct(cells: "pd.Series") -> tuple[np.ndarray, "pd.Series"]:
    """Each cell's place among the different texts, which are trimmed and in lower case. A gap's is empty."""
    import pandas as pd

    places, found = pd.factorize(cells)
    texts = [" ".join(str(each).split()).casefold() for each in found.tolist()]
    return places, pd.Series(["" if text in GAPS else text for text in texts] + [""], dtype=object)  # NaN's place is -1


def as_numbers(frame: "pd.DataFrame", column: str) -> tuple[np.ndarray, np.ndarray]:
    """A column's numbers, or its dates in days, with NaN elsewhere; and where it holds something else than a gap."""
    import pandas as pd

    cells, commas = frame[column], frame.attrs.get("decimal_commas")
    if pd.api.types.is_numeric_dtype(cells):
        values = cells.to_numpy(np.float64, na_value=np.nan)
        return values, np.isinf(values)
    places, texts = distinct(cells)
    filled = texts[texts != ""]
    values = pd.to_numeric(filled, errors="coerce")
    if len(filled) and (commas or values.isna().any()):
        is_date = np.mean([bool(DATE.match(text)) for text in filled[:50]]) > 0.5
        values = _days(filled, column) if is_date else pd.to_numeric(_plain(filled, commas), errors="coerce")
    numbers = values.reindex(texts.index).to_numpy(np.float64, na_value=np.nan)
    return numbers[places], (~np.isfinite(numbers) & (texts != "").to_numpy())[places]


def _plain(texts: "pd.Series", commas: bool | None) -> "pd.Series":
    """Numbers as Python writes them. 1,234 stays as it is unless the file or the column shows what its comma means."""
    texts = (
        texts.str.replace("[ '\u2019]", "", regex=True).str.replace("\u2212", "-").replace({"true": "1", "false": "0"})
    )
    for unit in "$€£¥%":
        texts = texts.str.replace(unit, "") if texts.str.contains(unit, regex=False).all() else texts
    grouped, continental = texts[texts.str.contains(",")].str.fullmatch(POINTS), texts.str.fullmatch(COMMAS)
    if continental.mean() > 0.5 and (commas or not grouped.all()):
        with_points = texts.str.replace(".", "").str.replace(",", ".")
        return with_points.where(continental, "" if len(grouped) else texts)
    return texts.str.replace(",", "") if grouped.all() and texts.str.contains(r"\.|,.*,").any() else texts


def _days(texts: "pd.Series", column: str) -> "pd.Series":
    import pandas as pd

    def read(some: "pd.Series", form: str) -> "pd.Series":
        moments = pd.to_datetime(some.str.upper(), format=form, errors="coerce", utc=True)
        return (moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)

    forms = [form for form in DATE_FORMATS if read(texts[:50], form).notna().any()] or DATE_FORMATS[:1]
    best, *others = sorted((read(texts, form) for form in forms), key=lambda days: days.isna().sum())
    require(
        all(other.isna().sum() > best.isna().sum() or other.equals(best) for other in others),
        f"The dates in the column {column}, such as {texts.iloc[0]}, may have the day or the month first.\n"
        "Write them as 2024-12-31.",
    )
    return best


def numbers(frame: "pd.DataFrame", column: str, advice: str = "Correct it, or remove the column.") -> np.ndarray:
    """A column that holds nothing but numbers and gaps, which are NaN."""
    values, wrong = as_numbers(frame, column)
    require(
        not wrong.any(),
        f"The column {column} holds {str(frame[column].iloc[wrong.argmax()])[:40]!r} in row "
        f"{frame.index[wrong.argmax()] + 1:,} below the header, which is not plainly a number.\n{advice}",
    )
    return values
