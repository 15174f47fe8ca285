"""AlexNet: LeNet made deep and wide, with ReLUs and dropout (Krizhevsky, Sutskever and Hinton 2012).

The paper split its layers over two GPUs, which is what the two groups are. torchvision has the narrower network of
Krizhevsky 2014, arxiv.org/abs/1404.5997.
"""

from typing import Any, ClassVar, NamedTuple

from datamodules.errors import choose
from zoo.layers import LocalResponseNorm
from zoo.layers.plan import Conv, Layer, Pool
from zoo.tasks import Pretrainable


class Variant(NamedTuple):
    """The five convolutions' channels, the groups of three of them, and whether local response is normalised."""

    channels: tuple[int, int, int, int, int]
    groups: int = 1
    local_norm: bool = False


VARIANTS = {
    "paper": Variant((96, 256, 384, 384, 256), groups=2, local_norm=True),
    "textbook": Variant((96, 256, 384, 384, 256)),
    "torchvision": Variant((64, 192, 384, 256, 256)),
}


class AlexNet(Pretrainable):
    """Five convolutions and three dense layers: 60,965,224 parameters in the paper's form.

    Args:
        variant: paper (the default), textbook (no groups or local response normalisation) or torchvision.
        batch_norm: Put BatchNorm after each convolution, in place of local response normalisation.
        dropout: The share of the hidden dense layers' outputs that is dropped in training.
    """

    lr_factor = 0.3
    twins: ClassVar[dict[str, dict[str, Any]]] = {"alexnet": {"variant": "torchvision", "batch_norm": False}}

    def __init__(
        self, variant: str | None = None, batch_norm: bool | None = None, dropout: float = 0.5, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.require_size(1 if self.small else 63)
        variant = self.settle("variant", variant, "paper")
        (a, b, c, d, e), groups, local_norm = choose("AlexNet variant", variant, VARIANTS)
        builder = self.builder(norm=self.settle("batch_norm", batch_norm, False))
        norm = [Layer(LocalResponseNorm())] * (local_norm and not builder.norm)
        plan = [
            *(Conv(a, 11, stride=4, pad=2), *norm, Pool()),  # 27x27 from 224x224
            *(Conv(b, 5, groups=groups), *norm, Pool()),  # 13x13
            *(Conv(c, 3), Conv(d, 3, groups=groups), Conv(e, 3, groups=groups), Pool()),  # 6x6
        ]
        layers = [*builder.layers(plan), *builder.flatten(6), *self.hidden_layers(builder, [4096, 4096], dropout)]
        self.assemble(layers, builder.channels)
