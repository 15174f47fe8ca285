"""When checkpoints are written, and how: atomically."""

from pathlib import Path
from typing import Any

import lightning as L
import torch
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.plugins.io import TorchCheckpointIO

from datamodules.errors import UserError
from datamodules.storage import replacing
from zoo.runs.recorder import Recorder
from zoo.tasks import saved


class SafeCheckpointIO(TorchCheckpointIO):
    """Lightning's own writes a temporary file on another disk, and so can leave half a checkpoint."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        for key in checkpoint.keys() & {"hyper_parameters", "datamodule_hyper_parameters"}:
            checkpoint[key] = saved.plain_items(dict(checkpoint[key]))  # the configuration holds the others
        try:
            with replacing(Path(path)) as file:
                torch.save(checkpoint, file)
        except (OSError, RuntimeError) as error:  # torch reports a failed write as a RuntimeError
            cause = error.__context__ if isinstance(error.__context__, OSError) else error
            raise UserError(
                f"Could not write {path}: {cause}.\nAny earlier checkpoint is whole: free some space and resume."
            ) from error

    def load_checkpoint(self, path: Any, map_location: Any = None, weights_only: bool | None = None) -> dict[str, Any]:
        return saved.read_checkpoint(path)


class Checkpoints(Checkpoint):
    """Saves best.ckpt when validation improves and last.ckpt after every epoch."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder

    def on_validation_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if not trainer.sanity_checking and self.recorder.best.get("best/step") == trainer.global_step:
            self.save(trainer, "best")

    def on_train_epoch_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self.save(trainer, "last")

    def on_train_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if not self.recorder.best:  # there was no validation
            self.save(trainer, "best")

    def save(self, trainer: L.Trainer, name: str) -> None:
        """Write `best` or `last`. Every process must call this."""
        trainer.save_checkpoint(self.recorder.run.checkpoint(name), weights_only=False)
