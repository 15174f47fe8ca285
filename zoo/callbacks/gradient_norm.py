"""The gradient's norm beside the loss."""

import math
from statistics import mean, median
from typing import Any

import lightning as L
from torch import Tensor
from torch.optim import Optimizer

from zoo.callbacks.base import Stepwise, gradient_norms

FLAT = 0.05  # a loss that falls by less than this share, from the third quarter of training to the last, has stalled
VANISHED = 0.01  # of the gradient's peak norm


class GradientNorm(Stepwise):
    """Records the gradient's norm, overall and per layer, beside the loss.

    A loss that has stalled while the gradient stays large is a plateau, not a critical point.

    Args:
        every_n_steps: How often to record.
    """

    prefix = "gradient"

    def __init__(self, every_n_steps: int = 10) -> None:
        super().__init__(every_n_steps)
        self._losses: list[Tensor] = []

    def on_before_backward(self, trainer: L.Trainer, pl_module: L.LightningModule, loss: Tensor) -> None:
        if self.is_due(trainer.global_step):
            scaler = getattr(trainer.precision_plugin, "scaler", None)
            self._losses.append(loss.detach() / (scaler.get_scale() if scaler else 1))

    def on_before_optimizer_step(self, trainer: L.Trainer, pl_module: L.LightningModule, optimizer: Optimizer) -> None:
        if self.is_due(trainer.global_step):
            layers: dict[str, float] = {}
            for name, norm in gradient_norms(trainer, optimizer).items():
                layer = name.rpartition(".")[0] or name
                layers[layer] = math.hypot(layers.get(layer, 0), norm)
            loss, self._losses = float(sum(self._losses)), []
            self.record(trainer, norm=math.hypot(*layers.values()), loss=loss, layers=layers)

    def results(self) -> dict[str, Any]:
        norms, losses, quarter = self.column("norm"), self.column("loss"), len(self.history) // 4
        if quarter < 2:
            return super().results()
        before, after = mean(losses[-2 * quarter : -quarter]), mean(losses[-quarter:])
        if median(norms[-quarter:]) <= VANISHED * max(norms):
            verdict = "near a critical point"
        else:
            verdict = "still descending" if before - after > FLAT * abs(before) else "plateau"
        return {"norm": median(norms[-quarter:]), "verdict": verdict}
