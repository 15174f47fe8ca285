"""Reading a checkpoint safely, and the project's own part of it: a format version, configuration and codec."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import torch
from torch import nn

from datamodules.errors import UserError, require
from zoo.layers.batchnorm_edit import edits_of, replay

FORMAT = 1
RESTORING = ContextVar("restoring", default=False)


@contextmanager
def restoring(active: bool = True) -> Iterator[None]:
    """Models that are built inside get their weights from a checkpoint, so they fetch no pretrained ones."""
    token = RESTORING.set(active)
    try:
        yield
    finally:
        RESTORING.reset(token)


def section(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """The project's part of a checkpoint that is being written or read."""
    own = checkpoint.setdefault("zoo", {"format": FORMAT, "config": {}})
    require(
        own["format"] <= FORMAT,
        f"The checkpoint has format {own['format']}, and this release reads up to {FORMAT}. Upgrade lightning-zoo.",
    )
    return own


def read_checkpoint(path: str | Path) -> dict[str, Any]:
    """A local checkpoint's tensors and primitives, on the CPU."""
    require(Path(path).is_file(), f"There is no checkpoint at {path}.\nGive a file such as RUN/checkpoints/best.ckpt.")
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, OSError, EOFError, LookupError, ValueError) as error:
        foreign = "GLOBAL" in str(error)
        cause = (
            "it holds Python objects, and loading them could run any code" if foreign else "it is damaged or not one"
        )
        raise UserError(f"Cannot load the checkpoint {path}: {cause}.\nTry the run's other checkpoint.") from error
    require(
        isinstance(checkpoint, dict) and "state_dict" in checkpoint,
        f"{path} is not a Lightning checkpoint: it has no state_dict.\nGive a file that `zoo fit` or a Trainer wrote.",
    )
    section(checkpoint)
    return checkpoint


def record_edits(module: nn.Module, checkpoint: dict[str, Any]) -> None:
    """Note how an ablation changed the network, so that it can be rebuilt without the callback."""
    section(checkpoint)["batchnorm"] = edits_of(module)


def replay_edits(module: nn.Module, checkpoint: dict[str, Any]) -> None:
    """Change a newly built network in the same way."""
    replay(module, section(checkpoint).get("batchnorm", []))


def plain_items(values: dict[str, Any]) -> dict[str, Any]:
    """The entries that are primitives throughout, and so load with `weights_only=True`."""
    return {name: value for name, value in values.items() if _is_plain(value)}


def _is_plain(value: Any) -> bool:
    if type(value) is dict:
        return all(map(_is_plain, value.items()))
    if type(value) in (list, tuple):
        return all(map(_is_plain, value))
    return value is None or type(value) in (bool, int, float, str)


def class_path(cls: type) -> str:
    """How a checkpoint names a class. Models go by their short public name, which outlives a moved file."""
    return f"zoo.{cls.__name__}" if cls.__module__.startswith("zoo.models.") else f"{cls.__module__}.{cls.__qualname__}"
