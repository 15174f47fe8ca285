"""Pooling by name."""

from collections.abc import Callable

import torch.nn.functional as F
from torch import Tensor, nn


class AvgPool(nn.AvgPool2d):
    """`nn.AvgPool2d` over square windows that do not overlap.

    torch's CPU kernel vectorises over channels. With only a few, a depthwise convolution is twice as fast.
    """

    def __init__(self, side: int) -> None:
        super().__init__(side)
        self.side = side

    def forward(self, x: Tensor) -> Tensor:
        C = x.shape[-3]
        if not x.is_cpu or C >= 8:
            return super().forward(x)
        return F.conv2d(x, x.new_full((C, 1, self.side, self.side), self.side**-2), stride=self.side, groups=C)


POOLINGS: dict[str, Callable[[int], nn.Module]] = {"max": nn.MaxPool2d, "avg": AvgPool}
