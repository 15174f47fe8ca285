"""What a Lightning checkpoint lacks for a resumed run to equal an unbroken one."""

import random
from typing import Any

import lightning as L
import numpy as np
import torch
from lightning.pytorch.trainer.states import TrainerFn

from zoo.tasks.tally import from_all_processes


class ExactResume(L.Callback):
    """Saves each process's random state, and a position in training that Lightning restores rightly.

    Every model of the zoo adds this callback itself.
    """

    def on_save_checkpoint(self, trainer: L.Trainer, pl_module: L.LightningModule, checkpoint: dict[str, Any]) -> None:
        checkpoint["random_states"] = from_all_processes(trainer, _random_state(pl_module.device))
        if loop := checkpoint.get("loops", {}).get("fit_loop"):
            _settle_position(loop, trainer.num_training_batches)

    def on_load_checkpoint(self, trainer: L.Trainer, pl_module: L.LightningModule, checkpoint: dict[str, Any]) -> None:
        states = checkpoint.get("random_states", [])
        if trainer.state.fn == TrainerFn.FITTING and trainer.global_rank < len(states):
            _restore_random_state(states[trainer.global_rank], trainer.strategy.root_device)


def _random_state(device: torch.device) -> dict[str, Any]:
    kind, keys, *rest = np.random.get_state()
    state = {"python": random.getstate(), "numpy": (kind, np.asarray(keys).tolist(), *rest)}
    if device.type != "cpu":
        state[device.type] = torch.get_device_module(device).get_rng_state(device)
    return state | {"cpu": torch.get_rng_state()}


def _restore_random_state(state: dict[str, Any], device: torch.device) -> None:
    random.setstate(state["python"])
    np.random.set_state(state["numpy"])
    torch.set_rng_state(state["cpu"])
    if device.type != "cpu" and device.type in state:
        torch.get_device_module(device).set_rng_state(state[device.type], device)


def _settle_position(loop: dict[str, Any], batches_per_epoch: float) -> None:
    """Move a position saved within `on_train_epoch_end` to the next epoch's start, or back into an unfinished epoch.

    Left as it is, Lightning counts that epoch twice under `max_steps`, and drops the rest of one that was cut short.
    """
    epochs, batches = loop["epoch_progress"], loop["epoch_loop.batch_progress"]
    if epochs["total"]["processed"] != epochs["total"]["completed"] + 1:
        return
    finished = batches["is_last_batch"] or batches["current"]["completed"] >= batches_per_epoch
    for counts in epochs.values():
        counts["processed"] = counts["completed"] = counts["processed"] - (not finished)
    if finished:
        batches.update(current=dict.fromkeys(batches["current"], 0), is_last_batch=False)
