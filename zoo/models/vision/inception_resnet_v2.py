"""Inception-ResNet-v2: Inception blocks as the bodies of residual ones, scaled down before they are added.

Szegedy, Ioffe, Vanhoucke and Alemi 2016, arxiv.org/abs/1602.07261. This is the published network, which has
Inception-v3's stem and twice the blocks of the paper's figure.
"""

from typing import Any, ClassVar

from torch import nn

from zoo.layers.plan import Add, Concat, Conv, Pool, Step
from zoo.models.vision.inception_v3 import STEM
from zoo.tasks import VisionModel

AVERAGE = Pool("avg", stride=1, pad=1, count_pad=False)
MIXED = Concat([Conv(96)], [Conv(48), Conv(64, 5)], [Conv(64), Conv(96, 3), Conv(96, 3)], [AVERAGE, Conv(64)])
BODY_A = Concat([Conv(32)], [Conv(32), Conv(32, 3)], [Conv(32), Conv(48, 3), Conv(64, 3)])
REDUCTION_A = Concat([Conv(384, 3, 2, pad=0)], [Conv(256), Conv(256, 3), Conv(384, 3, 2, pad=0)], [Pool()])
BODY_B = Concat([Conv(192)], [Conv(128), Conv(160, (1, 7)), Conv(192, (7, 1))])
REDUCTION_B = Concat(
    [Conv(256), Conv(384, 3, 2, pad=0)],
    [Conv(256), Conv(288, 3, 2, pad=0)],
    [Conv(256), Conv(288, 3), Conv(320, 3, 2, pad=0)],
    [Pool()],
)
BODY_C = Concat([Conv(192)], [Conv(192), Conv(224, (1, 3)), Conv(256, (3, 1))])
PLAN: list[Step] = [
    *(*STEM, MIXED, *[Add(BODY_A, 0.17)] * 10),  # 35x35 from 299x299
    *(REDUCTION_A, *[Add(BODY_B, 0.1)] * 20),  # 17x17
    *(REDUCTION_B, *[Add(BODY_C, 0.2)] * 9, Add(BODY_C, 1.0, relu=False), Conv(1536)),  # 8x8
]


class InceptionResNetV2(VisionModel):
    """Forty residual Inception blocks: 55,843,464 parameters.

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
