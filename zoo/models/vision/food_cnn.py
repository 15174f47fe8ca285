"""The network of Hung-yi Lee's homework 3 (2022), which sorts photos of food into eleven classes."""

from typing import Any, ClassVar

from zoo.layers.plan import Conv, Pool
from zoo.tasks import VisionModel


class FoodCNN(VisionModel):
    """Five stages of convolution, BatchNorm, ReLU and pooling, then three dense layers: 12,833,803 parameters."""

    default_sizes: ClassVar[dict[str, int]] = {"num_classes": 11, "in_channels": 3, "image_size": 128}
    lr_factor = 0.2

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        builder, layers = self.builder(bias=True), []
        for channels in (64, 128, 256, 512, 512):
            layers += builder.layers([Conv(channels, 3), Pool(kernel=2)])
        layers += [*builder.flatten(4), *self.hidden_layers(builder, [1024, 512])]  # from 512 maps of 4x4
        self.assemble(layers, builder.channels)
