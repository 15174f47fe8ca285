"""A convolutional classifier that learns to find and straighten what it looks at, from the labels alone.

Jaderberg, Simonyan, Zisserman and Kavukcuoglu 2015, arxiv.org/abs/1506.02025. The classifier behind the transformer has
three 3x3 or 5x5 stages with BatchNorm, where the paper's has two larger ones without.
"""

from typing import Any, ClassVar, Literal

from torch import Tensor, nn

from datamodules.errors import choose, require
from zoo.layers import SpatialTransformer
from zoo.layers.plan import Conv, Pool
from zoo.tasks import VisionModel

STAGES = [[Conv(16, 5), Pool(kernel=2)], [Conv(32, 3), Pool(kernel=2)], [Conv(64, 3), Pool(kernel=2)]]


class SpatialTransformerNet(VisionModel):
    """A small convolutional network with spatial transformers on its input or on its first feature maps.

    Args:
        transformers: How many stand side by side. With 0, this is the plain network to compare with.
        place: input, or features for the maps after the first stage.
        zoom: The side of what a transformer puts out, as a share of its input's. By default it leaves 28 pixels of a
            small image, and half of a large one.
    """

    default_sizes: ClassVar[dict[str, int]] = {"num_classes": 10, "in_channels": 1, "image_size": 42}
    small_width = 1.0

    def __init__(
        self,
        transformers: int = 1,
        place: Literal["input", "features"] = "input",
        zoom: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        zoom = zoom or (min(1, 28 / self.image_size) if self.small else 0.5)
        require(transformers >= 0 and zoom > 0, "transformers and zoom must not be negative.")
        builder, before = self.builder(), choose("place", place, {"input": 0, "features": 1})
        layers = builder.layers([step for stage in STAGES[:before] for step in stage])
        at, channels, side = len(layers), builder.channels, builder.side
        if transformers:
            builder.channels, builder.side = channels * transformers, max(1, round(side * zoom))
        out_side = builder.side
        layers += builder.layers([step for stage in STAGES[before:] for step in stage])
        layers += [*builder.flatten(8), *self.hidden_layers(builder, [128])]
        self.assemble(layers, builder.channels)
        if transformers:  # after the others' weights are drawn, so that it stays the identity
            self.layers.insert(at, SpatialTransformer(channels, side, out_side, transformers))

    def rate_shares(self) -> dict[nn.Module, float]:
        return {layer: 0.1 for layer in self.layers if isinstance(layer, SpatialTransformer)}  # as in the paper

    def illustrate(self, x: Tensor) -> dict[str, list[dict[str, Any]]]:
        pictures = []
        for at, layer in enumerate(self.layers):
            if isinstance(layer, SpatialTransformer):
                views = layer.resample(x, layer.theta(self.layers[:at](x)), x.shape[-1])  # of the image, wherever it is
                for image, seen in zip(x, views.unflatten(1, (layer.count, -1)), strict=True):
                    pictures.append(self.picture(image, "input"))
                    pictures += [self.picture(view, f"output {i + 1}") for i, view in enumerate(seen)]
        return {"transformed": pictures} if pictures else {}
