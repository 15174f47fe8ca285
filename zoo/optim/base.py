"""The loop that the zoo's own optimizers share, so that each shows only its equations."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import Optimizer, ParamsT


class PerParameter(Optimizer):
    """Keeps a `step` count and the named zero-initialised `buffers` for each parameter."""

    def __init__(self, params: ParamsT, defaults: dict[str, Any], buffers: tuple[str, ...]) -> None:
        super().__init__(params, defaults | {"buffers": buffers})

    def update(self, w: Tensor, g: Tensor, state: dict[str, Any], group: dict[str, Any]) -> None:
        """Change the weights `w` in place, and leave their gradient `g` as it is."""
        raise NotImplementedError

    def gradients(self) -> Iterator[tuple[Tensor, Tensor, dict[str, Any]]]:
        """Each parameter that has a gradient, with it and its group."""
        return ((w, w.grad, group) for group in self.param_groups for w in group["params"] if w.grad is not None)

    def step(self, closure: Any = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        with torch.no_grad():
            for w, g, group in self.gradients():
                state = self.state[w]
                if not state:
                    state.update({name: torch.zeros_like(w) for name in group["buffers"]}, step=0)
                state["step"] += 1
                self.update(w, g, state, group)
        return loss
