"""Muon: momentum, with each matrix's update made orthogonal (Jordan et al. 2024)."""

from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

from zoo.optim.base import PerParameter
from zoo.optim.precision import has_bfloat16


class Muon(PerParameter):
    """`torch.optim.Muon` with `match_rms_adamw`, for whole networks, where torch's takes only matrices.

    A convolution counts as a matrix with a row for each filter. Biases, norms and groups with `orthogonal=False`
    take Adam's step at the same rate.
    """

    def __init__(self, params: ParamsT, lr: float = 0.01, weight_decay: float = 0.0, momentum: float = 0.9) -> None:
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay, "momentum": momentum}, buffers=("mean",))

    def update(self, w: Tensor, g: Tensor, state: dict[str, Any], group: dict[str, Any]) -> None:
        beta, lr, step = group["momentum"], group["lr"], state["step"]
        mean = state["mean"].lerp_(g, 1 - beta)
        if group["weight_decay"]:
            w.mul_(1 - lr * group["weight_decay"])
        if w.ndim >= 2 and group.get("orthogonal", True):
            matrix = g.lerp(mean, beta).flatten(1)  # Nesterov's look ahead
            w.sub_(orthogonalise(matrix).reshape(w.shape), alpha=lr * 0.2 * max(matrix.shape) ** 0.5)
            return
        if step == 1:
            state["square"] = torch.zeros_like(w)
        square = state["square"].lerp_(g * g, 0.01)
        w.addcdiv_(mean, (square / (1 - 0.99**step)).sqrt_().add_(1e-8), value=-lr / (1 - beta**step))


def orthogonalise(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring all singular values near 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    x = matrix / matrix.norm().clamp(min=1e-7)
    x = x.bfloat16() if has_bfloat16(x.device) else x
    for _ in range(5):
        gram = x @ x.T
        x = x.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.to(matrix.dtype)
