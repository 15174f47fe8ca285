"""Text files as people save them."""

import gzip
import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from datamodules import user_files
from datamodules.errors import UserError, require
from datamodules.user_files import is_hidden, limit_unpacked

BLOCK = 2**18  # characters that are handled at a time
QUOTED = re.compile('"[^"]*(?:""[^"]*)*"')
NAME_ENCODING = "Name its encoding with --data.encoding, such as gb18030, big5, cp1252 or utf-16."


def tidy(text: str) -> str:
    """One spelling for what looks the same: composed accents, plain spaces, no byte order mark."""
    plain = text.replace("\ufeff", "").replace("\u00a0", " ").replace("\u202f", " ").replace("\u2007", " ")
    return unicodedata.normalize("NFC", plain)


def sentence(text: str) -> str:
    """Tidy text on one line, with single spaces."""
    return " ".join(tidy(text).split())


def unquoted(cells: list[str]) -> list[str]:
    """Quotes are text, unless all of them are a spreadsheet's: around every cell, or around cells with doubled ones."""
    quoted = [cell for cell in cells if '"' in cell]
    around_all = len(quoted) == sum(map(bool, cells))
    if not (all(map(QUOTED.fullmatch, quoted)) and (around_all or any('""' in cell for cell in quoted))):
        return cells
    return [cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in cells]


def lines(path: Path, encoding: str = "utf-8", advice: str = NAME_ENCODING, limit: int = -1) -> Iterator[str]:
    """The lines of a file, plain, gzipped or alone in a zip. A line of over `limit` characters comes in parts."""
    try:
        with _opened(path) as binary, io.TextIOWrapper(binary, encoding) as file:
            for line in iter(partial(file.readline, limit), ""):
                if "\0" in line:  # UTF-16 passes for UTF-8 with a zero after each letter
                    raise UnicodeError
                yield line
    except UnicodeError:
        raise UserError(f"{path} is not text in {encoding}.\n{advice}") from None
    except LookupError:
        raise UserError(f"Unknown encoding {encoding!r}.\n{advice}") from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError) as error:
        raise UserError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if path.suffix.lower() != ".zip":
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            if isinstance(file, gzip.GzipFile):  # it tells its size only by being read
                limit_unpacked(path, file.seek(user_files.MAX_UNPACKED + 1))
                file.seek(0)
            yield file
        return
    with zipfile.ZipFile(path) as archive:
        names = [
            name
            for name in archive.namelist()
            if not name.endswith(("/", "_about.txt")) and not any(map(is_hidden, name.split("/")))
        ]
        require(len(names) == 1, f"{path} holds {len(names)} files where one is needed.\nUnpack it and name the file.")
        limit_unpacked(path, archive.getinfo(names[0]).file_size)
        with archive.open(names[0]) as member:
            yield member


def running_text(path: Path, encoding: str) -> Iterator[str]:
    """A file's tidy lines, without blank ones or spaces at their ends. A very long line is parted between words."""
    rest, begun = "", False
    for part in lines(path, encoding, limit=BLOCK):
        text, rest = tidy(rest + part), ""
        if text.endswith("\n"):
            if (text := text.rstrip()) or begun:
                yield text + "\n"
            begun = False
        elif (space := text.rfind(" ")) > 0 or len(text) > BLOCK:
            head = text[:space].rstrip() if space > 0 else text
            rest, begun = text[len(head) :][-BLOCK:], begun or bool(head)
            yield head
        else:
            rest = text
    if rest.strip() or begun:
        yield rest.rstrip() + "\n"


def in_blocks(parts: Iterable[str]) -> Iterator[str]:
    """Short strings joined into long ones."""
    block: list[str] = []
    size = 0
    for part in parts:
        block.append(part)
        size += len(part)
        if size >= BLOCK:
            yield "".join(block)
            block, size = [], 0
    if block:
        yield "".join(block)
