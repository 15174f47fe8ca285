"""Checkpoint averaging, as the Transformer's authors used it (Vaswani et al. 2017, section 6.1)."""

from typing import Any

import lightning as L
from torch import Tensor

from datamodules.errors import require


class CheckpointAveraging(L.Callback):
    """Ends training with the mean of the weights that the last epochs ended with. The last validation scores it.

    Args:
        epochs: How many epochs' weights are averaged.
    """

    def __init__(self, epochs: int = 5) -> None:
        require(epochs >= 2, f"Averaging needs at least 2 epochs, not {epochs}.")
        self.epochs = epochs
        self.sums: dict[str, Tensor] = {}

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        require(
            (trainer.max_epochs or 0) >= self.epochs and trainer.max_steps == -1,
            f"To average the last {self.epochs} epochs, set --trainer.max_epochs to that or more, and no max_steps.",
        )

    def on_train_batch_end(
        self, trainer: L.Trainer, pl_module: L.LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        left = (trainer.max_epochs or 0) - trainer.current_epoch
        if left > self.epochs or not (trainer.is_last_batch or batch_idx + 1 == trainer.num_training_batches):
            return
        weights = {name: value for name, value in pl_module.state_dict().items() if value.is_floating_point()}
        self.sums = {name: self.sums.get(name, 0) + value.cpu() for name, value in weights.items()}
        if left == 1:
            for name, value in weights.items():
                value.copy_(self.sums[name] / self.epochs)
            self.sums = {}

    def state_dict(self) -> dict[str, Any]:
        return {"sums": self.sums}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.sums = state_dict["sums"]
