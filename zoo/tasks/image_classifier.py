"""Classification of images."""

from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor

from datamodules import ImageCodec
from datamodules.errors import require
from zoo.tasks import pictures
from zoo.tasks.classifier import Classifier

EXAMPLES_SHOWN = 8


class ImageClassifier(Classifier):
    """A classifier of `(B, C, H, W)` images. `predict` takes files, Pillow images or arrays.

    Args:
        in_channels: 1 for grey images, 3 for colour. Taken from the data if not given.
        image_size: The side of the images. Taken from the data if not given.
    """

    codec_type = ImageCodec
    default_sizes: ClassVar[dict[str, int]] = {"num_classes": 10, "in_channels": 1, "image_size": 28}

    def __init__(self, in_channels: int | None = None, image_size: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.in_channels = self._size("in_channels", in_channels)
        self.image_size = self._size("image_size", image_size)
        self._examples: Tensor | None = None

    def require_size(self, smallest: int) -> None:
        """Refuse images that the network would shrink to nothing."""
        require(
            self.image_size >= smallest,
            f"{type(self).__name__} does not fit images of {self.image_size} pixels: it needs at least {smallest}.\n"
            f"Enlarge them with --data.image_size {smallest}, or use MLP, ConvNet or ResNet, which take any size.",
        )

    def setup(self, stage: str) -> None:
        if self.trainer.strategy.root_device.type in ("cpu", "cuda"):
            self.net.to(memory_format=torch.channels_last)
        super().setup(stage)

    def encode(self, inputs: list[Any]) -> Tensor:
        return self.fitted_codec.read(inputs)

    def views(self, x: Tensor) -> list[Tensor]:
        """The image, and it moved along the diagonal either way; their mirror images too if training had such."""
        H, W, shift = *x.shape[2:], max(1, self.image_size // 32)
        padded = F.pad(x, [shift] * 4, mode="replicate")
        images = [x, padded[:, :, :H, :W], padded[:, :, -H:, -W:]]
        return [self(image) for image in images + [image.flip(3) for image in images if self.fitted_codec.mirror]]

    def start_evaluation(self) -> None:
        super().start_evaluation()
        self._examples = None

    def evaluate(self, x: Tensor, y: Tensor, logits: Tensor) -> None:
        super().evaluate(x, y, logits)
        if self._examples is None:  # spread over the batch, since photos come sorted by class
            self._examples = x[:: max(1, len(x) // EXAMPLES_SHOWN)][:EXAMPLES_SHOWN].to("cpu", copy=True)
        self.mistakes.add(y, logits, lambda row: x[row].to("cpu", copy=True))

    # For the report

    def picture(self, image: Tensor, caption: str, light: Tensor | None = None) -> dict[str, Any]:
        """One `(C, H, W)` input of the network as a picture, lit by a map from 0 to 1 if there is one."""
        pixels = self.fitted_codec.decode(image[None].float())[0].cpu()
        return pictures.picture(pixels if light is None else pictures.lit(pixels, light.cpu()), caption)

    def illustrate(self, x: Tensor) -> dict[str, list[dict[str, Any]]]:
        """Pictures of what this architecture does with a few images."""
        return {}

    def findings(self) -> dict[str, Any]:
        if not isinstance(self.codec, ImageCodec) or self._examples is None:
            return super().findings()
        mistakes = [self.picture(each.sample, "") | each.describe(self.classes) for each in self.mistakes]
        with self.evaluating():
            shown = self.illustrate(self._examples.to(next(self.parameters()))) | pictures.first_filters(self.net)
        return super().findings() | {"mistakes": mistakes} | shown
