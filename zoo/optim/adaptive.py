"""Two optimizers that divide by the root mean square of past gradients, and that torch lacks."""

import math
from typing import Any

from torch import Tensor
from torch.optim.optimizer import ParamsT

from datamodules.errors import require
from zoo.optim.base import PerParameter


class MeanAdagrad(PerParameter):
    """AdaGrad as Hung-yi Lee's lecture has it: the root of the mean of squared gradients, not of their sum.

    Its steps do not shrink as training goes on.
    """

    def __init__(self, params: ParamsT, lr: float = 1e-3, weight_decay: float = 0.0) -> None:
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay}, buffers=("square",))

    def update(self, w: Tensor, g: Tensor, state: dict[str, Any], group: dict[str, Any]) -> None:
        g = g.add(w, alpha=group["weight_decay"])
        square = state["square"].lerp_(g * g, 1 / state["step"])
        w.addcdiv_(g, square.sqrt().add_(1e-10), value=-group["lr"])


class Akiba(PerParameter):
    """RMSProp with momentum that blends into momentum SGD (Akiba, Suzuki and Fukuda 2017, arxiv.org/abs/1711.04325).

    The rates are applied before the velocity here, so that RMSProp's stays its own while SGD's is scaled or scheduled.

    Args:
        params: What to optimise.
        total_steps: The length of training. The blend is half done after a ninth of it.
        lr: The rate of SGD.
        rmsprop_lr: The rate of RMSProp.
        weight_decay: Added to the gradient.
    """

    def __init__(
        self, params: ParamsT, total_steps: float, lr: float = 0.1, rmsprop_lr: float = 3e-4, weight_decay: float = 0.0
    ) -> None:
        require(math.isfinite(total_steps), "akiba needs the number of updates. Set max_epochs or max_steps.")
        options = {"total_steps": total_steps, "rmsprop_lr": rmsprop_lr, "weight_decay": weight_decay}
        super().__init__(params, {"lr": lr, **options}, buffers=("square", "velocity"))

    @staticmethod
    def sgd_share(progress: float) -> float:
        """Exponential up to a half at epoch 10 of 90, then linear up to 1 at epoch 12.5."""
        x = (90 * progress - 10) / 5
        return math.exp(2 * x) / 2 if x < 0 else min(1.0, 0.5 + x)

    def update(self, w: Tensor, g: Tensor, state: dict[str, Any], group: dict[str, Any]) -> None:
        share = self.sgd_share((state["step"] - 1) / group["total_steps"])
        g = g.add(w, alpha=group["weight_decay"])
        square = state["square"].lerp_(g * g, 0.01)
        rate = share * group["lr"] + (1 - share) * group["rmsprop_lr"] / (square.sqrt() + 1e-8)
        w.sub_(state["velocity"].mul_(0.9).addcmul_(rate, g))
