"""BN-Inception, known as Inception-v2: GoogLeNet with BatchNorm, and two 3x3 convolutions for each 5x5.

Ioffe and Szegedy 2015, arxiv.org/abs/1502.03167. The paper's table does not add up in stage 4; these are the widths of
the published network.
"""

from typing import Any, Literal

from zoo.layers.plan import Concat, Conv, Pool
from zoo.tasks import VisionModel


def block(a: int, b1: int, b2: int, c1: int, c2: int, d: int, pooling: Literal["max", "avg"] = "avg") -> Concat:
    return Concat(
        [Conv(a)],
        [Conv(b1), Conv(b2, 3)],
        [Conv(c1), Conv(c2, 3), Conv(c2, 3)],
        [Pool(pooling, stride=1, pad=1), Conv(d)],
    )


def reduction(b1: int, b2: int, c1: int, c2: int) -> Concat:
    return Concat([Conv(b1), Conv(b2, 3, stride=2)], [Conv(c1), Conv(c2, 3), Conv(c2, 3, stride=2)], [Pool(pad=1)])


PLAN = [
    *(Conv(64, 7, stride=2), Pool(ceil=True), Conv(64), Conv(192, 3), Pool(ceil=True)),  # 28x28 from 224x224
    block(64, 64, 64, 64, 96, 32),
    block(64, 64, 96, 64, 96, 64),
    reduction(128, 160, 64, 96),  # 14x14
    block(224, 64, 96, 96, 128, 128),
    block(192, 96, 128, 96, 128, 128),
    block(160, 128, 160, 128, 160, 128),
    block(96, 128, 192, 160, 192, 128),
    reduction(128, 192, 192, 256),  # 7x7
    block(352, 192, 320, 160, 224, 128),
    block(352, 192, 320, 192, 224, 128, "max"),
]


class InceptionV2(VisionModel):
    """BN-Inception, the network that introduced BatchNorm: 11,285,224 parameters."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        builder = self.builder()
        layers = [*builder.layers(PLAN), *builder.flatten()]
        self.assemble(layers, builder.channels)
