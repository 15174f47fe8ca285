"""GoogLeNet: blocks that try 1x1, 3x3 and 5x5 convolutions and pooling side by side.

Szegedy et al. 2014, arxiv.org/abs/1409.4842. The stem's local response normalisation is left out, as in Dive into Deep
Learning. torchvision's network has a 3x3 in place of the 5x5, a smaller fourth pooling, and BatchNorm.
"""

from dataclasses import replace
from typing import Any, ClassVar

from torch import nn

from datamodules.errors import choose
from zoo.layers import Dense
from zoo.layers.plan import Builder, Concat, Conv, Pool
from zoo.tasks import Pretrainable

KERNELS = {"paper": (5, 3), "torchvision": (3, 2)}  # of the third path, and of the fourth pooling
BLOCKS = {  # the paper's table 1: 1x1; before the 3x3, 3x3; before the 5x5, 5x5; after the pooling
    "3a": (64, 96, 128, 16, 32, 32),
    "3b": (128, 128, 192, 32, 96, 64),
    "4a": (192, 96, 208, 16, 48, 64),
    "4b": (160, 112, 224, 24, 64, 64),
    "4c": (128, 128, 256, 24, 64, 64),
    "4d": (112, 144, 288, 32, 64, 64),
    "4e": (256, 160, 320, 32, 128, 128),
    "5a": (256, 160, 320, 32, 128, 128),
    "5b": (384, 192, 384, 48, 128, 128),
}


class GoogLeNet(Pretrainable):
    """Nine Inception blocks: 6,998,552 parameters in the paper's form.

    Args:
        variant: paper (the default) or torchvision.
        batch_norm: Put BatchNorm after each convolution. By default only torchvision's variant has it.
        auxiliary: Also train two classifiers on the middle of the network.
        dropout: The share of the features that is dropped in training.
    """

    lr_factor = 0.5
    twins: ClassVar[dict[str, dict[str, Any]]] = {"googlenet": {"variant": "torchvision", "batch_norm": True}}
    own_preprocessing: ClassVar[dict[str, Any]] = {"mean": (0.5,) * 3, "std": (0.5,) * 3}

    def __init__(
        self,
        variant: str | None = None,
        batch_norm: bool | None = None,
        auxiliary: bool = False,
        dropout: float = 0.4,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.require_size(1 if self.small else 32)
        variant = self.settle("variant", variant, "paper")
        wide, last_pool = choose("GoogLeNet variant", variant, KERNELS)
        builder = self.builder(norm=self.settle("batch_norm", batch_norm, variant == "torchvision"), eps=1e-3)
        layers = builder.layers([Conv(64, 7, stride=2), Pool(ceil=True), Conv(64), Conv(192, 3), Pool(ceil=True)])
        heads = {}
        for name, (a, b1, b2, c1, c2, d) in BLOCKS.items():
            pooled = [Pool(stride=1, pad=1), Conv(d)]
            layers += builder.layers([Concat([Conv(a)], [Conv(b1), Conv(b2, 3)], [Conv(c1), Conv(c2, wide)], pooled)])
            if name in ("4a", "4d") and auxiliary:
                heads[len(layers)] = self._auxiliary_head(replace(builder, side=4))
            if name in ("3b", "4e"):
                layers += builder.layers([Pool(kernel=3 if name == "3b" else last_pool, ceil=True)])
        layers += [*builder.flatten(), nn.Dropout(dropout)]
        self.assemble(layers, builder.channels, heads)

    def _auxiliary_head(self, builder: Builder) -> nn.Module:
        layers: list[nn.Module] = [nn.AdaptiveAvgPool2d(4)]  # as in torchvision; the paper has 5x5 windows
        layers += [*builder.layers([Conv(128)]), *builder.flatten(4)]
        layers += self.hidden_layers(builder, [1024], dropout=0.7)
        return nn.Sequential(*layers, Dense(builder.channels, self.num_classes))
