"""The plain modern convolutional network: stages of convolution, BatchNorm, ReLU and pooling, then dense layers.

Without pooling, strided convolutions shrink the maps and their average feeds the head, which makes it fully
convolutional (Springenberg, Dosovitskiy, Brox and Riedmiller 2014, arxiv.org/abs/1412.6806).
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from torch import nn

from datamodules.errors import choose, require
from zoo.layers import POOLINGS, Conv2d, Dense, Network, dense_layers, initialize
from zoo.tasks import ImageClassifier


class ConvNet(ImageClassifier):
    """Convolution, BatchNorm, ReLU and pooling stages of any widths, with a dense head.

    Args:
        widths: The channels of each stage. A stage halves the maps for as long as that leaves them 2x2 or more.
        convs: Convolutions per stage.
        kernel_size: The side of their kernels, an odd number.
        pooling: max, avg, or none for a fully convolutional network that takes images of any size.
        pool_first: Pool right after a stage's first convolution, which leaves the rest a quarter of the work.
        global_pooling: Give the head each map's mean, wherever things are in it, instead of the whole maps.
        hidden: The widths of the head's hidden layers.
        dropout: The share of the head's hidden outputs that is dropped in training.
        init: he, xavier or torch.
    """

    def __init__(
        self,
        widths: Sequence[int] = (32, 64, 128),
        convs: int = 1,
        kernel_size: int = 3,
        pooling: str = "max",
        pool_first: bool = False,
        global_pooling: bool = False,
        hidden: Sequence[int] = (128,),
        dropout: float = 0.0,
        init: str = "he",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        require(widths and min(*widths, convs) >= 1, "ConvNet needs a stage, and widths and convs of at least 1.")
        require(kernel_size > 0 and kernel_size % 2, f"kernel_size must be odd and positive, not {kernel_size}.")
        make_pool = choose("pooling", pooling, {**POOLINGS, "none": None})

        def unit(before: int, after: int, halve: bool) -> list[nn.Module]:
            stride = 2 if halve and not make_pool else 1
            conv = Conv2d(before, after, kernel_size, stride, padding=kernel_size // 2, bias=False)
            pool = [make_pool(2)] if halve and make_pool else []
            norm, relu = nn.BatchNorm2d(after), nn.ReLU(inplace=True)
            if pool_first:
                return [conv, *pool, norm, relu]
            return [conv, norm, *pool, relu] if pooling == "max" else [conv, norm, relu, *pool]  # max and ReLU commute

        layers: list[nn.Module] = []
        side = self.image_size
        for before, width in pairwise([self.in_channels, *widths]):
            for i in range(convs):
                layers += unit(width if i else before, width, halve=i == (0 if pool_first else convs - 1) and side >= 4)
            side //= 2 if side >= 4 else 1
        if global_pooling or not make_pool:
            layers, side = [*layers, nn.AdaptiveAvgPool2d(1)], 1
        dense = [widths[-1] * side**2, *hidden]
        layers += [nn.Flatten(), *dense_layers(dense, dropout=dropout)]
        self.net = Network(layers, Dense(dense[-1], self.num_classes))
        initialize(self.net, init)
