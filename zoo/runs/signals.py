"""Ctrl-C and SIGTERM take effect between two updates, after a checkpoint."""

import signal
import sys
import threading
from types import FrameType
from typing import Any

import lightning as L
import torch

from zoo.runs.checkpoints import Checkpoints


class Stopped(SystemExit):
    """Training was stopped by a signal, and last.ckpt continues it. The code is the shell's: 128 plus the signal."""


class StopOnSignal(Checkpoints):
    """Saves checkpoints as its parent does, and once more before stopping. A second Ctrl-C stops at once."""

    received = 0

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if threading.current_thread() is threading.main_thread():  # Lightning puts the old handlers back after `fit`
            signal.signal(signal.SIGINT, self._note)
            signal.signal(signal.SIGTERM, self._note)

    def _note(self, number: int, frame: FrameType | None) -> None:
        self.received = number
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def on_train_batch_end(
        self, trainer: L.Trainer, pl_module: L.LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        validation_follows = trainer.should_stop or batch_idx + 1 >= trainer.num_training_batches
        if not validation_follows and (batch_idx + 1) % trainer.accumulate_grad_batches == 0 and self._agreed(trainer):
            self.recorder.flush(trainer)
            self.recorder.check_weights(trainer)
            self.save(trainer, "last")
            self._stop(trainer)

    def on_train_epoch_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if trainer.current_epoch > 0 and self._agreed(trainer):  # the end of the last epoch was saved
            self._stop(trainer)

    def _agreed(self, trainer: L.Trainer) -> bool:
        """Whether any process has had a signal."""
        if trainer.world_size > 1:
            number = torch.tensor(self.received, device=trainer.strategy.root_device)
            torch.distributed.all_reduce(number, torch.distributed.ReduceOp.MAX)
            if not number:
                return False
            self.received = int(number)
        return self.received != 0

    def _stop(self, trainer: L.Trainer) -> None:
        if trainer.is_global_zero:
            resume = f"zoo fit --ckpt_path {self.recorder.run.checkpoint('last')}"
            print(f"\nStopped after step {trainer.global_step}. Resume with: {resume}", file=sys.stderr)
        # Lightning kills the first process as soon as it sees another one fail, so that one alone reports failure.
        raise Stopped(128 + self.received if trainer.local_rank == 0 else 0)
