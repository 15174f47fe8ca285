"""Network in Network: 1x1 convolutions as a small MLP at each pixel, and an average in place of dense layers.

Lin, Chen and Yan 2013, arxiv.org/abs/1312.4400. The last 1x1 convolution has no ReLU, which would let classes die. It
is therefore linear, and stands after the average as the head, with the same result.
"""

from typing import Any

from torch import nn

from zoo.layers.plan import Conv, Layer, Pool, Step
from zoo.tasks import VisionModel


class NiN(VisionModel):
    """The paper's three blocks on small images, and four with AlexNet's widths on large ones.

    Args:
        batch_norm: Put BatchNorm after each convolution.
        dropout: The share of the maps that is dropped between blocks in training.
    """

    def __init__(self, batch_norm: bool = False, dropout: float = 0.5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        drop = Layer(nn.Dropout(dropout))
        small: list[Step] = [
            *(Conv(192, 5), Conv(160), Conv(96), Pool(), drop),
            *(Conv(192, 5), Conv(192), Conv(192), Pool("avg"), drop),
            *(Conv(192, 3), Conv(192)),
        ]
        large: list[Step] = [
            *(Conv(96, 11, stride=4, pad=2), Conv(96), Conv(96), Pool()),
            *(Conv(256, 5), Conv(256), Conv(256), Pool()),
            *(Conv(384, 3), Conv(384), Conv(384), Pool(), drop),
            *(Conv(1024, 3), Conv(1024)),
        ]
        builder = self.builder(norm=batch_norm)
        layers = [*builder.layers(small if self.small else large), *builder.flatten()]
        self.assemble(layers, builder.channels)
