"""Arms as flags of `zoo fit`: one ablation's values, crossed with any other options, under one budget."""

import itertools
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from datamodules.errors import UserError, choose, require

# Each ablation's callback, the argument that its values set, and further arguments.
ABLATIONS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "batch-size": ("BatchSizeAblation", "batch_size", {}),
    "warmup": ("WarmupAblation", "steps", {}),
    "batchnorm": ("BatchNormAblation", "mode", {"strict": False}),
}
VALIDATIONS = 10  # under a budget of updates, so that every arm picks its best checkpoint from as many

Axis = Mapping[str, Sequence[str]]  # each value's flags


@dataclass(frozen=True)
class Arm:
    """One configuration to try. `columns` holds its `value` on the first axis, and its place on any others."""

    name: str
    flags: tuple[str, ...]
    columns: dict[str, str]


def as_text(value: Any) -> str:
    """A Python value as a command line spells it."""
    if isinstance(value, type):
        return f"{value.__module__}.{value.__qualname__}"
    return json.dumps(value) if value is None or isinstance(value, bool | list | tuple | dict) else str(value)


def flag(key: str, value: Any) -> str:
    """The flag for an option. `ablation.NAME` is an argument of the ablation's callback."""
    return f"--{re.sub(r'^ablation[.]', 'trainer.callbacks.', key)}={as_text(value)}"


def axis_of(key: str, values: Sequence[Any]) -> Axis:
    """An option's values."""
    require(key not in ("seed_everything", "run_dir", "ckpt_path"), f"The sweep sets {key} itself.")
    return {name: [flag(key, value)] for name, value in _named(key, values).items()}


def ablation_axis(ablation: str, values: Sequence[Any]) -> Axis:
    """An ablation's values."""
    name, argument, fixed = choose("ablation", ablation, ABLATIONS)
    return {
        text: [
            flag("trainer.callbacks+", {"class_path": f"zoo.callbacks.{name}", "init_args": {argument: value} | fixed})
        ]
        for text, value in _named(ablation, values).items()
    }


def _named(key: str, values: Sequence[Any]) -> dict[str, Any]:
    named = {value.__name__ if isinstance(value, type) else as_text(value): value for value in values}
    require(named and "" not in named and len(named) == len(values), f"Give {key} values, each of them once.")
    return named


def cross(axes: Mapping[str, Axis], last: Sequence[str] = ()) -> list[Arm]:
    """Every combination, with the first axis changing fastest. `last` flags follow those of the first axis."""
    keys, arms = list(axes), []
    for backwards in itertools.product(*(axes[key] for key in reversed(keys))):
        first, *rest = values = backwards[::-1]
        flags = [
            *axes[keys[0]][first],
            *last,
            *(f for key, value in zip(keys[1:], rest, strict=True) for f in axes[key][value]),
        ]
        name = ", ".join(
            [first, *(f"{key.rpartition('.')[2]}={value}" for key, value in zip(keys[1:], rest, strict=True))]
        )
        arms.append(Arm(name, tuple(flags), dict(zip(["value", *keys[1:]], values, strict=True))))
    return arms


def budget_flags(budget: str) -> list[str]:
    """The Trainer's limits for `10ep`, `2000updates` or `30s`."""
    match = re.fullmatch(
        r"([1-9]\d*) *(?:(ep|epochs?)|(updates?|steps?))|(\d*\.?\d+) *(?:s|seconds?)", budget.strip().lower()
    )
    if match is None:
        raise UserError(f"A budget is epochs (10ep), updates (2000updates) or seconds (30s), not {budget!r}.")
    limits: dict[str, Any] = {"max_epochs": -1, "max_steps": -1, "max_time": None}
    if match[2]:
        limits["max_epochs"] = int(match[1])
    elif match[3]:
        interval = max(1, int(match[1]) // VALIDATIONS)
        limits |= {"max_steps": int(match[1]), "val_check_interval": interval, "check_val_every_n_epoch": None}
    else:
        limits["max_time"] = {"milliseconds": max(1, round(1000 * float(match[4])))}
    return [flag(f"trainer.{name}", value) for name, value in limits.items()]
