"""Optimizers for large batches that size each layer's step by the norm of its weights.

As in timm, a parameter group without weight decay skips this trust ratio unless it sets `always_adapt`.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

from zoo.optim.base import PerParameter


def _trust(weight: Tensor, step: Tensor, ratio: Tensor) -> Tensor:
    """The ratio, or 1 where either norm is zero."""
    return torch.where((weight > 0) & (step > 0), ratio, 1.0)


class LARS(PerParameter):
    """Momentum SGD with each layer's gradient scaled by `trust * |w| / (|g| + decay * |w|)`.

    You, Gitman and Ginsburg 2017, arxiv.org/abs/1708.03888.
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float = 1.0,
        momentum: float = 0.9,
        weight_decay: float = 0.0,
        trust: float = 1e-3,
        always_adapt: bool = False,
    ) -> None:
        options = {"momentum": momentum, "weight_decay": weight_decay, "trust": trust, "always_adapt": always_adapt}
        super().__init__(params, {"lr": lr, **options}, buffers=("velocity",))

    def update(self, w: Tensor, g: Tensor, state: dict[str, Any], group: dict[str, Any]) -> None:
        decay = group["weight_decay"]
        if decay or group["always_adapt"]:
            w_norm, g_norm = w.norm(), g.norm()
            ratio = group["trust"] * w_norm / (g_norm + decay * w_norm + 1e-8)
            g = g.add(w, alpha=decay).mul_(_trust(w_norm, g_norm, ratio))
        w.sub_(state["velocity"].mul_(group["momentum"]).add_(g), alpha=group["lr"])


class LAMB(PerParameter):
    """AdamW with each layer's update scaled by `|w| / |update|`, after the whole gradient is clipped.

    You et al. 2019, arxiv.org/abs/1904.00962.
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        weight_decay: float = 0.01,
        max_grad_norm: float | None = 1.0,
        always_adapt: bool = False,
    ) -> None:
        options = {"weight_decay": weight_decay, "max_grad_norm": max_grad_norm, "always_adapt": always_adapt}
        super().__init__(params, {"lr": lr, "betas": betas, **options}, buffers=("mean", "square"))

    def gradients(self) -> Iterator[tuple[Tensor, Tensor, dict[str, Any]]]:
        found, limit = list(super().gradients()), self.defaults["max_grad_norm"]
        excess = (torch.nn.utils.get_total_norm([g for _, g, _ in found]) / limit).clamp(min=1) if limit else 1
        return ((w, g / excess, group) for w, g, group in found)

    def update(self, w: Tensor, g: Tensor, state: dict[str, Any], group: dict[str, Any]) -> None:
        (beta1, beta2), t = group["betas"], state["step"]
        mean = state["mean"].lerp_(g, 1 - beta1) / (1 - beta1**t)
        square = state["square"].lerp_(g * g, 1 - beta2) / (1 - beta2**t)
        step = mean.div_(square.sqrt_().add_(1e-6)).add_(w, alpha=group["weight_decay"])
        if group["weight_decay"] or group["always_adapt"]:
            w_norm, step_norm = w.norm(), step.norm()
            step *= _trust(w_norm, step_norm, w_norm / step_norm)
        w.sub_(step, alpha=group["lr"])
