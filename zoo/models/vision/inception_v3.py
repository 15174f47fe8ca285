"""Inception-v3: an n x n convolution factorised into 1 x n and n x 1 (Szegedy et al. 2015, arxiv.org/abs/1512.00567).

These are the layers of the published network, which differ in places from the paper's table.
"""

from dataclasses import replace
from typing import Any, ClassVar

from torch import nn

from zoo.layers import Dense
from zoo.layers.plan import Concat, Conv, Pool
from zoo.tasks import Pretrainable

AVERAGE = Pool("avg", stride=1, pad=1)
STEM = [Conv(32, 3, 2, pad=0), Conv(32, 3, pad=0), Conv(64, 3), Pool(), Conv(80), Conv(192, 3, pad=0), Pool()]


def block_a(pooled: int) -> Concat:
    return Concat([Conv(64)], [Conv(48), Conv(64, 5)], [Conv(64), Conv(96, 3), Conv(96, 3)], [AVERAGE, Conv(pooled)])


def block_b(c: int) -> Concat:
    return Concat(
        [Conv(192)],
        [Conv(c), Conv(c, (1, 7)), Conv(192, (7, 1))],
        [Conv(c), Conv(c, (7, 1)), Conv(c, (1, 7)), Conv(c, (7, 1)), Conv(192, (1, 7))],
        [AVERAGE, Conv(192)],
    )


FORK = Concat([Conv(384, (1, 3))], [Conv(384, (3, 1))])
BLOCK_C = Concat([Conv(320)], [Conv(384), FORK], [Conv(448), Conv(384, 3), FORK], [AVERAGE, Conv(192)])
REDUCTION_A = Concat([Conv(384, 3, 2, pad=0)], [Conv(64), Conv(96, 3), Conv(96, 3, 2, pad=0)], [Pool()])
REDUCTION_B = Concat(
    [Conv(192), Conv(320, 3, 2, pad=0)],
    [Conv(192), Conv(192, (1, 7)), Conv(192, (7, 1)), Conv(192, 3, 2, pad=0)],
    [Pool()],
)


class InceptionV3(Pretrainable):
    """Eleven blocks with factorised convolutions: 23,834,568 parameters.

    Args:
        auxiliary: Also train a classifier on the middle of the network.
        dropout: The share of the features that is dropped in training.
    """

    default_sizes: ClassVar[dict[str, int]] = Pretrainable.default_sizes | {"image_size": 299}
    largest_small, auxiliary_weight = 74, 0.4
    twins: ClassVar[dict[str, dict[str, Any]]] = {"inception_v3": {}}
    own_preprocessing: ClassVar[dict[str, Any]] = {"size": 299, "mean": (0.5,) * 3, "std": (0.5,) * 3}

    def __init__(self, auxiliary: bool = False, dropout: float = 0.2, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.require_size(1 if self.small else 75)
        builder = self.builder(eps=1e-3)
        layers = builder.layers([*STEM, *map(block_a, (32, 64, 64))])  # 35x35 from 299x299
        layers += builder.layers([REDUCTION_A, *map(block_b, (128, 160, 160, 192))])  # 17x17
        heads: dict[int, nn.Module] = {}
        if auxiliary:
            side = replace(builder, side=5, small=False)
            pool = nn.AvgPool2d(5, stride=3) if builder.side == 17 else nn.AdaptiveAvgPool2d(5)
            head = [pool, *side.layers([Conv(128), Conv(768, 5, pad=0)]), nn.Flatten()]
            heads[len(layers)] = nn.Sequential(*head, Dense(side.channels, self.num_classes))
        layers += builder.layers([REDUCTION_B, BLOCK_C, BLOCK_C])  # 8x8
        layers += [*builder.flatten(), nn.Dropout(dropout)]
        self.assemble(layers, builder.channels, heads)
