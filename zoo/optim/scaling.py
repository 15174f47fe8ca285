"""Factors on any optimizer's rate that hold for one update and are then taken off, so no scheduler compounds them."""

import math
from typing import Any
from weakref import WeakKeyDictionary

from torch.optim import Optimizer


class _Factors:
    def __init__(self, optimizer: Optimizer) -> None:
        self.by_name: dict[str, float] = {}
        self.unscaled: list[float] | None = None
        optimizer.register_step_pre_hook(self.apply)
        optimizer.register_step_post_hook(self.remove)

    def apply(self, optimizer: Optimizer, *_: Any) -> None:
        self.unscaled = [group["lr"] for group in optimizer.param_groups]
        for group in optimizer.param_groups:
            group["lr"] = group["lr"] * math.prod(self.by_name.values())

    def remove(self, optimizer: Optimizer, *_: Any) -> None:
        for group, lr in zip(optimizer.param_groups, self.unscaled or [], strict=False):
            group["lr"] = lr
        self.unscaled = None


_FACTORS: WeakKeyDictionary[Optimizer, _Factors] = WeakKeyDictionary()


def scale_rate(optimizer: Optimizer, name: str, factor: float) -> None:
    """Multiply the rate of the coming updates by `factor`, in place of any earlier factor of that name."""
    if optimizer not in _FACTORS:
        _FACTORS[optimizer] = _Factors(optimizer)
    _FACTORS[optimizer].by_name[name] = factor


def applied_rate(optimizer: Optimizer) -> float:
    """The first parameter group's rate for the coming update, or for the one under way."""
    factors, lr = _FACTORS.get(optimizer), float(optimizer.param_groups[0].get("lr") or 0)
    return lr if factors is None or factors.unscaled is not None else lr * math.prod(factors.by_name.values())
