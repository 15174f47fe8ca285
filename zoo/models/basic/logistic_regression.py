"""Logistic regression: the log-odds of a class against the first are linear in the features."""

from typing import Any

from torch import nn

from zoo.layers import Network
from zoo.layers.dense import AgainstFirst
from zoo.tasks import FlatClassifier


class LogisticRegression(FlatClassifier):
    """With two classes, `P(second) = sigmoid(w·x + b)`. Each further class has a w and a b of its own."""

    lr_factor = 5.0

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.net = Network([nn.Flatten()], AgainstFirst(self.features, self.num_classes))
