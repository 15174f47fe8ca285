"""What the ImageNet architectures share: a width multiplier, a form for small images, and auxiliary heads."""

from collections.abc import Sequence
from typing import Any, ClassVar

from torch import Tensor, nn

from datamodules.errors import require
from zoo.layers import Dense, Network, SupervisedNetwork, dense_layers, initialize
from zoo.layers.plan import Builder, scaled
from zoo.tasks.image_classifier import ImageClassifier


class VisionModel(ImageClassifier):
    """An image classifier that has the paper's form on large images, and a lighter one on small images.

    Args:
        width: Multiplies the width of every layer. By default 1, and less on small images.
        init: he, xavier or torch.
    """

    net: Network
    default_sizes: ClassVar[dict[str, int]] = {"num_classes": 1000, "in_channels": 3, "image_size": 224}
    largest_small: ClassVar[int] = 64  # the side up to which images get the small form
    small_width: ClassVar[float] = 0.25
    auxiliary_weight: ClassVar[float] = 0.3  # of each auxiliary head's loss

    def __init__(self, width: float | None = None, init: str = "he", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.small = self.image_size <= self.largest_small and not self.hparams.get("pretrained")
        self.width = (self.small_width if self.small else 1.0) if width is None else width
        require(self.width > 0, f"width multiplies the layers' widths and must be positive, not {width}.")

    @property
    def layers(self) -> nn.Sequential:
        """Everything before the head."""
        return self.net.features

    def builder(self, **options: Any) -> Builder:
        """A builder for this model's images, width and form."""
        return Builder(self.in_channels, self.image_size, self.width, self.small, **options)

    def hidden_layers(self, builder: Builder, widths: Sequence[int], dropout: float = 0.0) -> list[nn.Module]:
        """Dense layers with ReLUs on the builder's flattened maps."""
        sizes = [builder.channels, *(scaled(width, self.width) for width in widths)]
        builder.channels = sizes[-1]
        return dense_layers(sizes, dropout=dropout)

    def assemble(
        self, features: Sequence[nn.Module], outputs: int, auxiliary: dict[int, nn.Module] | None = None
    ) -> None:
        """Set `self.net`: layers that end in `outputs` features, a head, and auxiliary heads after so many layers."""
        head = Dense(outputs, self.num_classes)
        self.net = SupervisedNetwork(features, head, auxiliary) if auxiliary else Network(features, head)
        initialize(self.net, self.hparams["init"])

    def step(self, batch: tuple[Tensor, Tensor]) -> tuple[int, dict[str, Tensor]]:
        if not isinstance(self.net, SupervisedNetwork):
            return super().step(batch)
        x, y = batch
        logits, *others = self.net(x, auxiliary=True)
        scores = self.scores(logits, y)
        scores["loss"] = scores["loss"] + self.auxiliary_weight * sum(self.scores(z, y)["loss"] for z in others)
        return len(y), scores
