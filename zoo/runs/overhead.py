"""Trims what Lightning spends on each step, which for a small model is as much as the arithmetic."""

from contextlib import nullcontext
from typing import Any

import lightning as L
from lightning.pytorch.profilers import PassThroughProfiler
from lightning.pytorch.utilities.model_helpers import is_overridden

from datamodules import DataModule
from zoo.tasks import Task

STEP_HOOKS = (
    "on_train_batch_start",
    "on_before_zero_grad",
    "on_before_backward",
    "on_after_backward",
    "on_before_optimizer_step",
    "on_train_batch_end",
)
TRANSFER_HOOKS = ("transfer_batch_to_device", "on_after_batch_transfer")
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


def skip_idle_work(trainer: L.Trainer, model: L.LightningModule, data: L.LightningDataModule | None) -> None:
    """Stop reading `training_step`'s signature at every step, and moving the zoo's batches to a CPU they are on."""
    if getattr(model.training_step, "__func__", None) is Task.training_step:
        vars(trainer.fit_loop.epoch_loop)["_build_kwargs"] = _batch_alone
    own_hooks = any(is_overridden(name, each) for name in TRANSFER_HOOKS for each in (model, data))
    if isinstance(data, DataModule) and trainer.strategy.root_device.type == "cpu" and not own_hooks:
        vars(trainer.strategy)["batch_to_device"] = _as_it_is


def _batch_alone(kwargs: dict[str, Any], batch: Any, batch_idx: int) -> dict[str, Any]:
    return {"batch": batch}


def _as_it_is(batch: Any, *_: Any, **__: Any) -> Any:
    return batch
