"""Tables with named columns, as people save them: CSV with any usual separator, TSV, or JSON Lines."""

import csv
import io
import json
from collections.abc import Collection, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from datamodules.errors import UserError, require
from datamodules.text.files import lines, unquoted

if TYPE_CHECKING:
    import pandas as pd

SEPARATORS = "\t,;|"
HEADER_WITHIN = 50  # lines


def column_key(name: str) -> str:
    """What all spellings of a column's name share."""
    return " ".join(name.replace("\ufeff", "").split()).casefold()


def read_table(
    path: Path, needed: Sequence[str], encoding: str = "utf-8", optional: Collection[str] = (), advice: str = ""
) -> "pd.DataFrame":
    """The rows that are not empty, with columns named by `column_key`. Needed and optional ones are stripped text.

    The header is the first line that names every needed column, which also tells the separator.
    """
    import pandas as pd

    rows = list(dropwhile(lambda line: not line.strip(), (line.lstrip("\ufeff") for line in lines(path, encoding))))
    require(rows, f"{path} is empty.")
    wanted = [column_key(name) for name in needed]
    if rows[0].lstrip().startswith("{"):
        frame = pd.DataFrame(_records(path, rows), dtype=object).fillna("")
    else:
        frame = _delimited(path, rows, wanted, {*wanted, *optional})
    missing = [name for name in wanted if name not in frame]
    require(not missing, f"{path} has no column {' or '.join(missing)}. It has {list(frame)[:12]}.\n{advice}".strip())
    for name in {*wanted, *optional} & set(frame):
        frame[name] = frame[name].astype(str).str.strip()
    frame = frame[(frame[wanted] != "").any(axis=1)]
    frame = frame[(frame[wanted] != wanted).any(axis=1)]  # the header again, where files were joined
    require(len(frame), f"{path} has a header and no rows.")
    return frame.reset_index(drop=True)


def _records(path: Path, rows: list[str]) -> list[dict[str, Any]]:
    records = []
    for row in filter(str.strip, rows):
        try:
            records.append({column_key(name): value for name, value in json.loads(row).items()})
        except (ValueError, AttributeError):
            raise UserError(f"{path} is not JSON Lines: {row.strip()[:60]!r} is no whole object.") from None
    return records


def _delimited(path: Path, rows: list[str], wanted: list[str], texts: Collection[str]) -> "pd.DataFrame":
    import pandas as pd

    headers = [
        (line, separator, [column_key(cell) for cell in next(csv.reader([row[: 2**17 - 1]], delimiter=separator), [])])
        for line, row in enumerate(rows[:HEADER_WITHIN])
        for separator in SEPARATORS
    ]
    line, separator, names = max(headers, key=lambda header: len(set(wanted) & set(header[2])))
    if not set(wanted) <= set(names):
        return pd.DataFrame(columns=names if set(wanted) & set(names) else max((h[2] for h in headers[:4]), key=len))
    for name in filter(None, names):
        require(names.count(name) == 1, f"{path} has two columns named {name}.\nRename one.")
    # Between tabs, quotes are usually just text. Only a spreadsheet's quotes can hold a tab or a line break.
    plain = separator == "\t" and all(row.count("\t") == len(names) - 1 for row in rows[line:] if row.strip())
    text = "\n" * line + "".join(row if row.strip() else "\n" for row in rows[line:])  # keeps errors' line numbers
    options: dict[str, Any] = {"sep": separator, "quoting": csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL}
    options |= {"keep_default_na": False, "skipinitialspace": separator != "\t", "low_memory": False}
    try:
        source = text.encode()
        pd.read_csv(io.BytesIO(source), header=None, nrows=2, **options)  # a longer first row would shift all columns
        as_text = {place: str for place, name in enumerate(names) if name in texts}
        frame = pd.read_csv(io.BytesIO(source), header=0, names=range(len(names)), dtype=as_text, **options)
    except pd.errors.ParserError as error:
        raise UserError(
            f"Cannot read {path}: {str(error).rpartition(': ')[2].strip()}.\n"
            f"Put quotes around cells that hold {separator!r}, and double the quotes within them."
        ) from None
    if plain:
        for place in frame.select_dtypes(exclude=["number", "bool"]):
            frame[place] = unquoted(frame[place].str.strip().tolist())
    frame.columns, frame.attrs["separator"] = names, separator
    return frame.loc[:, [bool(name) for name in names]].fillna("")


def numbers(frame: "pd.DataFrame", column: str, path: Path) -> np.ndarray:
    """A column as numbers, with NaN in its gaps."""
    import pandas as pd

    cells = frame[column]
    if not pd.api.types.is_numeric_dtype(cells):
        text = cells.astype(str).str.strip().str.casefold().str.replace("\u2212", "-")
        commas = text[text.str.contains(",")]
        thousands = commas.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all() and frame.attrs.get("separator") != ";"
        if not (thousands or text.str.contains(".", regex=False).any()):
            text = text.str.replace(",", ".")
        cells = pd.to_numeric(text.replace({"true": "1", "false": "0"}), errors="coerce")
        wrong = text[cells.isna() & ~text.isin(["", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"])]
        require(
            wrong.empty,
            f"The column {column} of {path} holds {next(iter(wrong), '')!r}, which is not plainly a number.\n"
            "Write numbers without thousands separators or units, or remove the column.",
        )
    values = cells.to_numpy(np.float64)
    require(not np.isinf(values).any(), f"The column {column} of {path} holds an infinite number.")
    return values
