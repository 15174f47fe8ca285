"""Tables with named columns, as people save them: CSV with any usual separator, TSV, xlsx, or JSON Lines."""

import csv
import io
import json
import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, dropwhile, islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from datamodules.cells import GAPS
from datamodules.errors import UserError, require
from datamodules.text.files import lines, unquoted

if TYPE_CHECKING:
    import pandas as pd

SEPARATORS = "\t,;|"
HEADER_WITHIN = 50  # lines
DECIMAL_COMMA = re.compile(r'(^|[;\t|"]) *-?[\d.]*\d,(\d{1,2}|\d{4,}) *($|[;\t|"])', re.MULTILINE)


def column_key(name: object) -> str:
    """What all spellings of a column's name share."""
    return " ".join(normalize("NFKC", str(name)).replace("\ufeff", "").split()).casefold()


def read_table(
    path: Path,
    needed: Sequence[str],
    encoding: str = "utf-8",
    optional: Collection[str] = (),
    advice: str = "",
    numeric: Collection[str] = (),
) -> "pd.DataFrame":
    """The rows that are not empty, with columns named by `column_key`. Needed and optional ones are stripped text,
    unless they are named as `numeric`.

    The header is the first line that names every needed column, which also tells the separator. The frame's `attrs`
    have the `names` as they were spelt, and whether the file has `decimal_commas`.
    """
    import pandas as pd

    given = _sheet(path) if path.suffix.lower() in (".xlsx", ".xls", ".ods") else lines(path, encoding)
    rest = dropwhile(lambda line: not line.strip(), (line.lstrip("\ufeff") for line in given))
    require(top := list(islice(rest, HEADER_WITHIN)), f"{path} is empty.")
    wanted = [column_key(name) for name in needed]
    texts = {*wanted, *map(column_key, optional)} - {*map(column_key, numeric)}
    if top[0].lstrip().startswith("{"):
        frame = pd.DataFrame(_records(path, chain(top, rest)), dtype=object)
    else:
        frame = _delimited(path, top, rest, wanted, texts)
    missing = [name for name in wanted if name not in frame]
    require(
        not missing, f"{path} has no column {' or '.join(missing[:8])}. It has {list(frame)[:12]}.\n{advice}".strip()
    )
    for name in texts & set(frame):
        frame[name] = frame[name].fillna("").astype(str).str.strip()
    filled = (frame.notna() & (frame != "")).any(axis=1)
    require(filled.any(), f"{path} has a header and no rows.")
    return frame if filled.all() else frame[filled].reset_index(drop=True)


def _sheet(path: Path) -> list[str]:
    """A workbook's first sheet, as lines of CSV."""
    import pandas as pd
    from python_calamine import CalamineError

    try:
        cells = pd.read_excel(path, header=None, dtype=str, keep_default_na=False, engine="calamine")
    except CalamineError as error:
        raise UserError(f"{path} is no workbook: {error}.") from None
    return list(io.StringIO(cells.to_csv(header=False, index=False, lineterminator="\n")))


def _records(path: Path, rows: Iterable[str]) -> list[dict[str, Any]]:
    records = []
    for row in filter(str.strip, rows):
        try:
            records.append({column_key(name): value for name, value in json.loads(row).items()})
        except (ValueError, AttributeError):
            raise UserError(f"{path} is not JSON Lines: {row.strip()[:60]!r} is no whole object.") from None
    return records


def _header(rows: list[str], wanted: list[str]) -> tuple[int, str, list[str]]:
    """Its line, separator and cells. Among equals it is the first with the most words, above a row that is as long."""
    filled = [(line, row[: 2**17 - 1]) for line, row in enumerate(rows) if row.strip()]
    ranked = []
    for separator in SEPARATORS:
        split = [(line, next(csv.reader([row], delimiter=separator))) for line, row in filled]
        for (line, cells), (_, below) in pairwise([*split, split[-1]]):
            words = sum(any(map(str.isalpha, cell)) for cell in cells) * (len(cells) == len(below))
            ranked.append(((len(set(wanted) & set(map(column_key, cells))), words, -line), line, separator, cells))
    return max(ranked)[1:]


def _delimited(
    path: Path, top: list[str], rest: Iterable[str], wanted: list[str], texts: Collection[str]
) -> "pd.DataFrame":
    import pandas as pd

    line, separator, cells = _header(top, wanted)
    names, header = [column_key(cell) for cell in cells], top[line]
    if not set(wanted) <= set(names):
        return pd.DataFrame(columns=names)
    for name in filter(None, names):
        require(names.count(name) == 1, f"{path} has two columns named {name}.\nRename one.")
    source, regular = io.BytesIO(), header.count(separator) == len(names) - 1
    start = source.write(("\n" * line + header).encode())  # errors keep their line numbers
    for row in chain(top[line + 1 :], rest):
        counts = row != header and not row.isspace()  # joined files repeat the header
        source.write(row.encode() if counts else b"\n")
        regular = regular and (not counts or row.count(separator) == len(names) - 1)
    # Between tabs, quotes are usually just text. Only a spreadsheet's quotes can hold a tab or a line break.
    plain = regular and separator == "\t"
    text = source.getvalue()
    found = DECIMAL_COMMA.finditer(text[start : start + 2**18].decode(errors="ignore"))
    commas = any('"' in each[0] or separator != "," for each in found)
    options: dict[str, Any] = {"sep": separator, "quoting": csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL}
    options |= {"keep_default_na": False, "skipinitialspace": separator != "\t"}
    as_text = {place: str for place, name in enumerate(names) if name in texts or commas}
    gaps = {place: [*GAPS, "NA", "N/A", "NaN"] for place in range(len(names)) if place not in as_text}
    try:
        pd.read_csv(io.BytesIO(text), header=None, nrows=2, **options)  # a longer first row would shift all columns
        frame = _parsed(text, regular, as_text, header=0, names=range(len(names)), na_values=gaps, **options)
    except pd.errors.ParserError as error:
        raise UserError(
            f"Cannot read {path}: {str(error).rpartition(': ')[2].strip()}.\n"
            f"Put quotes around cells that hold {separator!r}, and double the quotes within them."
        ) from None
    for place in frame.select_dtypes(exclude=["number", "bool"]) if plain and text.find(b'"', start) >= 0 else ():
        frame[place] = unquoted(frame[place].fillna("").astype(str).str.strip().tolist())
    frame.columns = names
    frame.attrs = {"decimal_commas": commas, "names": {n: cell.strip() for n, cell in zip(names, cells, strict=True)}}
    return frame.loc[:, [bool(name) for name in names]]


def _parsed(text: bytes, in_parts: bool, dtype: dict[int, Any], **options: Any) -> "pd.DataFrame":
    """In parts pandas needs a fraction of the memory, but it would miss a row that is too long at a part's start."""
    import pandas as pd

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        frame = pd.read_csv(io.BytesIO(text), low_memory=in_parts, dtype=dtype, **options)
    if mixed := [place for place in frame if pd.api.types.infer_dtype(frame[place]).startswith("mixed")]:
        frame[mixed] = pd.read_csv(io.BytesIO(text), usecols=mixed, dtype=str, **options)  # 007 stays 007 in every part
    return frame
