"""Classes as people write them: in any letter case, and numbers with or without a decimal point."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import torch
from torch import Tensor

from datamodules.errors import require

MAX_CLASSES = 1000
MISSING = ("", "n/a", "#n/a", "nan", "null")


def key(label: str) -> str:
    """What all spellings of a label share. It is empty for a missing one."""
    plain = re.sub(r"^(-?\d+)[.,]0+$", r"\1", " ".join(normalize("NFKC", label).split()).casefold())
    return "" if plain in MISSING else plain


def classes_of(labels: Iterable[str]) -> tuple[str, ...]:
    """Each class by its commonest spelling: numbers in order, then words."""
    names: dict[str, str] = {}
    for label, _ in sorted(Counter(labels).items(), key=lambda item: (-item[1], item[0])):
        names.setdefault(key(label), key(label) if _is_number(key(label)) else " ".join(label.split()))
    require(len(names) >= 2, f"There are fewer than two classes ({', '.join(names.values())}).\nCheck the labels.")
    require(
        len(names) <= MAX_CLASSES,
        f"There are {len(names):,} different labels, and the limit is {MAX_CLASSES:,}.\nCheck which column holds them.",
    )
    return tuple(names[k] for k in sorted(names, key=lambda k: (0, int(k), k) if _is_number(k) else (1, 0, k)))


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"-?\d{1,18}", text))


def numbers_of(labels: Sequence[str], classes: Sequence[str]) -> Tensor:
    """Each label's place among the classes."""
    places = {key(name): place for place, name in enumerate(classes)}
    found = {label: places.get(key(label)) for label in set(labels)}
    unknown = sorted(repr(label) for label, place in found.items() if place is None)
    require(
        not unknown,
        f"The data has labels that training had not: {', '.join(unknown[:8])}.\n"
        f"The classes are {', '.join(classes[:20])}.",
    )
    return torch.tensor([found[label] for label in labels], dtype=torch.long)
