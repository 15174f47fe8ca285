"""LeNet-5, the first convolutional network in wide use (LeCun, Bottou, Bengio and Haffner 1998).

This is the form of Dive into Deep Learning: the second convolution sees all six maps, pooling has no weights, and a
linear layer stands for the paper's Gaussian connections.
"""

from typing import Any, Literal

from torch import nn

from datamodules.errors import choose
from zoo.layers import ACTIVATIONS, POOLINGS, Dense, Network, WrittenOutBatchNorm, dense_layers, initialize
from zoo.tasks import ImageClassifier


class LeNet(ImageClassifier):
    """Two convolutions and three dense layers: 61,706 parameters on 28x28 grey images.

    Args:
        activation: sigmoid as in the textbook, or relu, tanh and the others.
        pooling: avg as in the textbook, or max.
        batch_norm: Put BatchNorm before every activation: true for torch's, or written-out.
        init: he, which also gets sigmoids going sooner; xavier as in the textbook; or torch.
    """

    lr_factor, default_epochs = 5.0, 20  # sigmoids pass small gradients

    def __init__(
        self,
        activation: str = "sigmoid",
        pooling: str = "avg",
        batch_norm: bool | Literal["written-out"] = False,
        init: str = "he",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.require_size(4)

        def stage(before: int, after: int, padding: int) -> list[nn.Module]:
            return [
                nn.Conv2d(before, after, kernel_size=5, padding=padding),
                *([nn.BatchNorm2d(after)] if batch_norm else []),
                choose("activation", activation, ACTIVATIONS)(),
                choose("pooling", pooling, POOLINGS)(2),
            ]

        padding = 0 if self.image_size >= 16 else 2  # tiny images have no border to spare
        side = (self.image_size // 2 + 2 * padding - 4) // 2
        features = [
            *stage(self.in_channels, 6, padding=2),  # (B, 6, 14, 14) from 28x28
            *stage(6, 16, padding),  # (B, 16, 5, 5)
            nn.Flatten(),
            *dense_layers([16 * side**2, 120, 84], activation, batch_norm=bool(batch_norm)),
        ]
        for place, layer in enumerate(features):
            if batch_norm == "written-out" and isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                features[place] = WrittenOutBatchNorm(layer.num_features)
        self.net = Network(features, Dense(84, self.num_classes))
        initialize(self.net, init)
