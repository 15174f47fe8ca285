"""The multilayer perceptron: linear maps with a nonlinearity between them (Rumelhart, Hinton and Williams 1986)."""

from collections.abc import Sequence
from typing import Any

from torch import nn

from zoo.layers import Dense, Network, dense_layers, initialize
from zoo.tasks import FlatClassifier, Regressor
from zoo.tasks.flat import Flat


class _MLP(Flat):
    """The network of both models.

    Args:
        hidden: The width of each hidden layer.
        activation: relu, leaky-relu, elu, gelu, silu, sigmoid, tanh or none.
        dropout: The share of each hidden layer's outputs that is dropped in training: one for all, or a list.
        init: he, xavier, small or torch.
    """

    def __init__(
        self,
        hidden: Sequence[int] = (256,),
        activation: str = "relu",
        dropout: float | Sequence[float] = 0.0,
        init: str = "he",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        widths, outputs = [self.features, *hidden], self.hparams.get("num_classes", 1)
        self.net = Network([nn.Flatten(), *dense_layers(widths, activation, dropout)], Dense(widths[-1], outputs))
        initialize(self.net, init)


class MLP(_MLP, FlatClassifier):
    """Dense layers of any widths that classify images or a table's rows."""


class MLPRegressor(_MLP, Regressor):
    """Dense layers of any widths that predict a number."""
