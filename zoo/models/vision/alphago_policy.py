"""AlphaGo's supervised policy network: where a strong player would move (Silver et al. 2016, Nature 529).

It has no pooling, since one point more or less changes a position, and no move for passing.
"""

from typing import Any

import torch
from torch import Tensor, nn

from datamodules.errors import require
from datamodules.go.codec import PLANES, POINTS, SIDE
from zoo.layers import Network, initialize
from zoo.layers.plan import Builder, Conv
from zoo.tasks import MovePredictor


class PointHead(nn.Module):
    """`(B, C, 19, 19)` to `(B, 361)` logits: a 1x1 convolution, and a separate bias for each point."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(channels, 1, 1, bias=False)
        self.bias = nn.Parameter(torch.zeros(POINTS))

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(x).flatten(1) + self.bias


class AlphaGoPolicy(MovePredictor):
    """Thirteen convolutions over 48 planes of a Go position: 3,882,793 parameters.

    Args:
        depth: The number of layers, with the head.
        width: Multiplies the 192 filters of each layer.
        init: he, xavier or torch.
    """

    lr_factor = 0.3

    def __init__(self, depth: int = 13, width: float = 1.0, init: str = "he", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require(depth >= 2 and width > 0, "AlphaGoPolicy needs a depth of at least 2 and a positive width.")
        builder = Builder(PLANES, SIDE, width, norm=False)
        layers = builder.layers([Conv(192, 5), *[Conv(192, 3)] * (depth - 2)])
        self.net = Network(layers, PointHead(builder.channels))
        initialize(self.net, init)
