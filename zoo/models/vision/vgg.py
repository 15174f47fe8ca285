"""VGG: depth from nothing but 3x3 convolutions, in blocks (Simonyan and Zisserman 2014, arxiv.org/abs/1409.1556)."""

from typing import Any, ClassVar

from datamodules.errors import choose
from zoo.layers.plan import Conv, Pool
from zoo.tasks import Pretrainable

CHANNELS = (64, 128, 256, 512, 512)
CONVOLUTIONS = {11: (1, 1, 2, 2, 2), 13: (2, 2, 2, 2, 2), 16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}  # in each block


class VGG(Pretrainable):
    """Five blocks of 3x3 convolutions and three dense layers, 11 to 19 layers in all.

    Args:
        depth: 11 (the default), 13, 16 or 19.
        batch_norm: Put BatchNorm after each convolution.
        dropout: The share of the hidden dense layers' outputs that is dropped in training.
    """

    lr_factor = 0.3
    twins: ClassVar[dict[str, dict[str, Any]]] = {
        f"vgg{depth}{'_bn' * norm}": {"depth": depth, "batch_norm": norm}
        for depth in CONVOLUTIONS
        for norm in (False, True)
    }

    def __init__(
        self, depth: int | None = None, batch_norm: bool | None = None, dropout: float = 0.5, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.require_size(1 if self.small else 32)
        counts = choose("VGG depth", self.settle("depth", depth, 11), CONVOLUTIONS)
        builder = self.builder(norm=self.settle("batch_norm", batch_norm, False), bias=True)
        layers = []
        for channels, count in zip(CHANNELS, counts, strict=True):
            layers += builder.layers([*[Conv(channels, 3)] * count, Pool(kernel=2)])
        layers += [*builder.flatten(7), *self.hidden_layers(builder, [4096, 4096], dropout)]
        self.assemble(layers, builder.channels)
