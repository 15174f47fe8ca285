"""Pooling by name."""

from collections.abc import Callable
from functools import reduce
from operator import add

from torch import Tensor, nn


class AvgPool(nn.AvgPool2d):
    """`nn.AvgPool2d` over square windows that do not overlap.

    torch's CPU kernel vectorises over channels. With only a few, adding up rows and columns is three times as fast.
    """

    def __init__(self, side: int) -> None:
        super().__init__(side)
        self.side = side

    def forward(self, x: Tensor) -> Tensor:
        C, H, W = x.shape[-3:]
        if not x.is_cpu or C > 16 or H % self.side or W % self.side:
            return super().forward(x)
        x = x.movedim(-3, -1)  # (B, H, W, C)
        for axis in (-3, -2):
            x = reduce(add, x.unflatten(axis, (-1, self.side)).unbind(axis))
        return x.movedim(-1, -3) / self.side**2


POOLINGS: dict[str, Callable[[int], nn.Module]] = {"max": nn.MaxPool2d, "avg": AvgPool}
