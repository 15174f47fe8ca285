"""Trims what Lightning spends on each step, which for a small model is as much as the arithmetic."""

from contextlib import nullcontext
from typing import Any

import lightning as L
from lightning.pytorch.profilers import PassThroughProfiler

STEP_HOOKS = (
    "on_train_batch_start",
    "on_before_zero_grad",
    "on_before_backward",
    "on_after_backward",
    "on_before_optimizer_step",
    "on_train_batch_end",
)
NOTHING = nullcontext()


class NoProfiler(PassThroughProfiler):
    """Lightning's stand-in starts a generator around each of the fifty hooks of a step."""

    def profile(self, action_name: str) -> Any:
        return NOTHING


def skip_idle_hooks(callback: L.Callback) -> None:
    """Mark the per-step hooks that a callback leaves empty. Lightning passes over a hook that is None."""
    for name in STEP_HOOKS:
        if getattr(getattr(callback, name), "__func__", None) is getattr(L.Callback, name):
            setattr(callback, name, None)
