"""The one exception that the command line shows without a traceback."""

import difflib
from collections.abc import Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")


class UserError(ValueError):
    """Something that the user can put right. The message names the cause and the fix."""


def require(condition: object, message: str) -> None:
    """Raise a `UserError` unless the condition holds."""
    if not condition:
        raise UserError(message)


def unknown(kind: str, name: object, known: Iterable[object]) -> UserError:
    """The error for a name that is not among the known ones, with the nearest match."""
    names = {str(option).lower(): str(option) for option in known}
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean {names[nearest[0]]}?" if nearest else ""
    return UserError(f"Unknown {kind} {name!r}.{hint}\nChoose from: {', '.join(names.values())}.")


def choose(kind: str, name: object, table: Mapping[object, T] | Mapping[str, T] | Mapping[int, T]) -> T:
    """Look a name up in a table of variants."""
    for key, value in table.items():
        if key == name:
            return value
    raise unknown(kind, name, table)
