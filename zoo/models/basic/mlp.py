"""The multilayer perceptron: linear maps with a nonlinearity between them (Rumelhart, Hinton and Williams 1986)."""

from collections.abc import Sequence
from typing import Any

from torch import nn

from zoo.layers import Dense, Network, dense_layers, initialize
from zoo.tasks import ImageClassifier


class MLP(ImageClassifier):
    """Dense layers of any widths.

    Args:
        hidden: The width of each hidden layer.
        activation: relu, leaky-relu, elu, gelu, silu, sigmoid, tanh or none.
        dropout: The share of each hidden layer's outputs that is dropped in training.
        init: he, xavier or torch.
    """

    def __init__(
        self,
        hidden: Sequence[int] = (256,),
        activation: str = "relu",
        dropout: float = 0.0,
        init: str = "he",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        widths = [self.in_channels * self.image_size**2, *hidden]
        self.net = Network(
            [nn.Flatten(), *dense_layers(widths, activation, dropout)], Dense(widths[-1], self.num_classes)
        )
        initialize(self.net, init)
