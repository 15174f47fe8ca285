"""The warm-up ablation."""

import math
from typing import Any

import lightning as L
from lightning.pytorch.utilities import rank_zero_warn
from torch import Tensor
from torch.optim import Optimizer

from datamodules.errors import require
from zoo.callbacks.base import Stepwise, gradient_norms, is_fitting, norms
from zoo.optim import Horizon, Warmup
from zoo.optim.scaling import applied_rate, scale_rate
from zoo.tasks import Task


class WarmupAblation(Stepwise):
    """Warms the learning rate up, and records it with the gradient norm and the update-to-weight ratio.

    It replaces a zoo model's own warm-up, and multiplies whatever else schedules the rate. Give one of the lengths.

    Args:
        steps: The length in updates; 0 for no warm-up. "2ep" and "5%" work here too.
        epochs: The length in epochs.
        share: The length as a share of training, from 0 to 1.
        shape: linear (from 0), constant (at a tenth) or exponential (from a hundredth).
        every_n_steps: How often to record.
    """

    prefix = "warmup"

    def __init__(
        self,
        steps: int | str | None = None,
        epochs: float | None = None,
        share: float | None = None,
        shape: str = "linear",
        every_n_steps: int = 25,
    ) -> None:
        super().__init__(every_n_steps)
        lengths = [steps, None if epochs is None else f"{epochs:f}ep", None if share is None else f"{100 * share:f}%"]
        given = [length for length in lengths if length is not None]
        require(len(given) == 1, "WarmupAblation takes exactly one of steps, epochs and share.")
        self.warmup = Warmup.parse(given[0], shape)
        self._pending: tuple[dict[str, float], list[Tensor], list[Tensor]] | None = None

    def setup(self, trainer: L.Trainer, pl_module: L.LightningModule, stage: str) -> None:
        if is_fitting(stage) and isinstance(pl_module, Task):
            pl_module.warms_up = False

    def teardown(self, trainer: L.Trainer, pl_module: L.LightningModule, stage: str) -> None:
        if isinstance(pl_module, Task):
            pl_module.warms_up = True

    def on_fit_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        groups = [group for optimizer in trainer.optimizers for group in optimizer.param_groups]
        require(
            groups and all(group.get("lr") is not None for group in groups),
            f"{type(pl_module).__name__} has no optimizer with a learning rate to warm up.",
        )
        self._horizon = Horizon.of(trainer)  # before a resume moves on, so that an epoch keeps its length
        if self._horizon.elapsed is None and self.warmup.steps(self._horizon) > self._horizon.updates:
            self.note(
                f"The warm-up is longer than the {self._horizon.updates:,} updates: the full rate is never reached."
            )
            rank_zero_warn(self.notes[-1])

    def on_train_batch_start(
        self, trainer: L.Trainer, pl_module: L.LightningModule, batch: Any, batch_idx: int
    ) -> None:
        factor = self.warmup.factor(trainer.global_step, self._horizon)
        for optimizer in trainer.optimizers:
            scale_rate(optimizer, self.prefix, factor)

    def on_before_optimizer_step(self, trainer: L.Trainer, pl_module: L.LightningModule, optimizer: Optimizer) -> None:
        if self._pending is None and self.is_due(trainer.global_step):
            weights = [p for group in optimizer.param_groups for p in group["params"]]
            row = {
                "lr": applied_rate(optimizer),
                "gradient_norm": math.hypot(*gradient_norms(trainer, optimizer).values()),
            }
            self._pending = row, weights, [p.detach().clone() for p in weights]

    def on_train_batch_end(
        self, trainer: L.Trainer, pl_module: L.LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        if self._pending:
            (row, weights, before), self._pending = self._pending, None
            size = norms(before).norm()
            change = norms([old.sub_(new.detach()) for old, new in zip(before, weights, strict=True)]).norm()
            self.record(trainer, **row, update_ratio=(change / size).item())

    def results(self) -> dict[str, Any]:
        return {f"peak_{name}": max(self.column(name)) for name in ("gradient_norm", "update_ratio") if self.history}
