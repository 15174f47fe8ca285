"""Linear regression: a weighted sum of the features, found by gradient descent."""

from typing import Any

from torch import nn

from zoo.layers import Dense, Network
from zoo.tasks import Regressor


class LinearRegression(Regressor):
    """`y = w·x + b`, from zero weights. With `--model.optimizer adam`, `weight_decay` makes it ridge regression."""

    lr_factor = 10.0

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.net = Network([], Dense(self.features, 1))
        for parameter in self.net.parameters():
            nn.init.zeros_(parameter)
