"""Softmax regression: one linear map from features to logits. The softmax itself is part of the loss."""

from typing import Any

from torch import nn

from zoo.layers import Dense, Network, initialize
from zoo.tasks import FlatClassifier


class SoftmaxRegression(FlatClassifier):
    """A linear classifier.

    Args:
        init: xavier, he, small or torch.
    """

    def __init__(self, init: str = "xavier", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.net = Network([nn.Flatten()], Dense(self.features, self.num_classes))
        initialize(self.net, init)
