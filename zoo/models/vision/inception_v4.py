"""Inception-v4: deeper than v3, with one block for each size of grid, and no shortcuts.

Szegedy, Ioffe, Vanhoucke and Alemi 2016, arxiv.org/abs/1602.07261.
"""

from typing import Any, ClassVar

from torch import nn

from zoo.layers.plan import Concat, Conv, Pool, Step
from zoo.tasks import VisionModel

AVERAGE = Pool("avg", stride=1, pad=1, count_pad=False)
STEM: list[Step] = [
    *(Conv(32, 3, 2, pad=0), Conv(32, 3, pad=0), Conv(64, 3)),
    Concat([Pool()], [Conv(96, 3, 2, pad=0)]),
    Concat([Conv(64), Conv(96, 3, pad=0)], [Conv(64), Conv(64, (1, 7)), Conv(64, (7, 1)), Conv(96, 3, pad=0)]),
    Concat([Conv(192, 3, 2, pad=0)], [Pool()]),
]
BLOCK_A = Concat([Conv(96)], [Conv(64), Conv(96, 3)], [Conv(64), Conv(96, 3), Conv(96, 3)], [AVERAGE, Conv(96)])
REDUCTION_A = Concat([Conv(384, 3, 2, pad=0)], [Conv(192), Conv(224, 3), Conv(256, 3, 2, pad=0)], [Pool()])
BLOCK_B = Concat(
    [Conv(384)],
    [Conv(192), Conv(224, (1, 7)), Conv(256, (7, 1))],
    [Conv(192), Conv(192, (7, 1)), Conv(224, (1, 7)), Conv(224, (7, 1)), Conv(256, (1, 7))],
    [AVERAGE, Conv(128)],
)
REDUCTION_B = Concat(
    [Conv(192), Conv(192, 3, 2, pad=0)],
    [Conv(256), Conv(256, (1, 7)), Conv(320, (7, 1)), Conv(320, 3, 2, pad=0)],
    [Pool()],
)
FORK = Concat([Conv(256, (1, 3))], [Conv(256, (3, 1))])
BLOCK_C = Concat(
    [Conv(256)], [Conv(384), FORK], [Conv(384), Conv(448, (3, 1)), Conv(512, (1, 3)), FORK], [AVERAGE, Conv(256)]
)
PLAN = [*STEM, *[BLOCK_A] * 4, REDUCTION_A, *[BLOCK_B] * 7, REDUCTION_B, *[BLOCK_C] * 3]  # grids of 35, 17 and 8


class InceptionV4(VisionModel):
    """Fourteen uniform Inception blocks: 42,679,816 parameters.

    Args:
        dropout: The share of the features that is dropped in training.
    """

    default_sizes: ClassVar[dict[str, int]] = VisionModel.default_sizes | {"image_size": 299}
    largest_small = 74

    def __init__(self, dropout: float = 0.2, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        builder = self.builder(eps=1e-3)
        layers = [*builder.layers(PLAN), *builder.flatten(), nn.Dropout(dropout)]
        self.assemble(layers, builder.channels)
