"""Stochastic weight averaging in parallel (Gupta, Serrano and DeCoste 2020, arxiv.org/abs/2001.02312)."""

import copy
from typing import Any

import lightning as L
import numpy as np
import torch
from torch import Tensor

from datamodules.errors import require
from zoo.callbacks.base import Recording, is_last_update
from zoo.callbacks.probe import Probe, flat, obstacle, probing
from zoo.layers.batchnorm_edit import batchnorms
from zoo.layers.normalization import FrozenBatchNorm

STATISTICS_SAMPLES = 10_000


class SWAP(Recording):
    """After large-batch training, refines independent copies with small batches and averages their weights.

    BatchNorm's statistics are then recomputed. It happens before the last validation, and the processes share the
    copies among them.

    Args:
        copies: How many copies to refine.
        epochs: The length of each copy's training.
        batch_size: Their batch size.
        lr: Their first rate, which falls linearly to 0. By default, the optimizer's before any schedule or scaling.
    """

    prefix = "swap"

    def __init__(self, copies: int = 4, epochs: float = 1.0, batch_size: int = 128, lr: float | None = None) -> None:
        super().__init__()
        require(
            copies >= 1 and epochs > 0 and batch_size >= 2, "SWAP needs a copy, some epochs and batches of 2 or more."
        )
        self.copies, self.epochs, self.batch_size, self.lr = copies, epochs, batch_size, lr

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        require(not (reason := obstacle(trainer)), f"SWAP cannot train copies: {reason}.")
        require(
            not any(isinstance(layer, torch.nn.SyncBatchNorm) for layer in pl_module.modules()),
            "SWAP's copies must be independent, which sync_batchnorm prevents.",
        )

    def on_validation_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if trainer.state.fn == "fit" and not trainer.sanity_checking:
            self._finish(trainer)

    def on_train_epoch_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self._finish(trainer)

    def on_train_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self._finish(trainer)

    def _finish(self, trainer: L.Trainer) -> None:
        if not is_last_update(trainer) or trainer.global_step in self.column("step"):
            return
        with probing(trainer) as average:
            total = torch.zeros_like(flat(average.parameters))
            for index in range(trainer.global_rank, self.copies, trainer.world_size):
                total += self._refined(Probe(trainer), index)
            average.move_to(trainer.strategy.reduce(total, reduce_op="sum") / self.copies)
            self._recompute_statistics(average)
        trainer.lightning_module.load_state_dict(average.module.state_dict())
        self.record(trainer, copies=self.copies, updates_per_copy=self._steps(average))

    def _steps(self, probe: Probe) -> int:
        return max(1, round(self.epochs * probe.samples.size / self.batch_size))

    def _refined(self, probe: Probe, index: int) -> Tensor:
        trainer, steps = probe.trainer, self._steps(probe)
        optimizer: Any = copy.deepcopy(trainer.optimizers[0], probe.memo)
        rates = [self.lr or group.get("initial_lr", group["lr"]) for group in optimizer.param_groups]
        probe.rng = np.random.default_rng((torch.initial_seed(), index))
        probe.module.train()
        for step in range(steps):
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * (1 - step / steps)
            optimizer.zero_grad()
            probe.loss(probe.batch(self.batch_size)).backward()
            probe.module.configure_gradient_clipping(
                optimizer, trainer.gradient_clip_val, trainer.gradient_clip_algorithm
            )
            optimizer.step()
        return flat(probe.parameters).detach()

    @torch.no_grad()
    def _recompute_statistics(self, probe: Probe) -> None:
        norms = [norm for norm in batchnorms(probe.module).values() if not isinstance(norm, FrozenBatchNorm)]
        probe.module.eval()
        for norm in norms:
            norm.reset_running_stats()
            norm.momentum = None  # a plain mean over the batches
            norm.train()
        for _ in range(-(-min(STATISTICS_SAMPLES, probe.samples.size) // self.batch_size) if norms else 0):
            probe.loss(probe.batch(self.batch_size))
