"""Classification of images."""

import base64
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor
from torchvision.io import encode_png

from datamodules import ImageCodec, UserError
from datamodules.errors import require
from zoo.tasks.classifier import Classifier
from zoo.tasks.tally import from_all_processes

MISTAKES_SHOWN = 16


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
        self._mistakes: list[tuple[float, int, Tensor, Tensor]] = []  # loss, label, logits, image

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
        if not isinstance(self.codec, ImageCodec):
            raise UserError("The model has no codec to prepare images with. Train it on one of `datamodules`.")
        return self.codec.read(inputs)

    def start_evaluation(self) -> None:
        super().start_evaluation()
        self._mistakes = []

    def evaluate(self, x: Tensor, y: Tensor, logits: Tensor) -> None:
        super().evaluate(x, y, logits)
        losses = F.cross_entropy(logits, y, reduction="none") * (logits.argmax(1) != y)
        worst, rows = losses.topk(min(MISTAKES_SHOWN, len(y)))
        self._keep(
            self._mistakes + list(zip(worst.tolist(), y[rows].tolist(), logits[rows].cpu(), x[rows].cpu(), strict=True))
        )

    def finish_evaluation(self, split: str) -> None:
        super().finish_evaluation(split)
        self._keep([mistake for part in from_all_processes(self.trainer, self._mistakes) for mistake in part])

    def _keep(self, mistakes: list[tuple[float, int, Tensor, Tensor]]) -> None:
        self._mistakes = sorted((m for m in mistakes if m[0] > 0), key=lambda m: -m[0])[:MISTAKES_SHOWN]

    def findings(self) -> dict[str, Any]:
        if not isinstance(self.codec, ImageCodec):
            return super().findings()
        mistakes = [
            {
                "label": self.classes[label],
                "predicted": self.classes[int(logits.argmax())],
                "confidence": logits.softmax(0).max().item(),
                "png": base64.b64encode(encode_png(self.codec.decode(image[None].float())[0]).numpy().data).decode(),
            }
            for _, label, logits, image in self._mistakes
        ]
        return super().findings() | {"mistakes": mistakes}
