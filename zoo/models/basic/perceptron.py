"""The perceptron: after each wrong answer, move the weights towards the sample (Rosenblatt 1958).

With labels y = ±1, a sample is wrong if `y (w·x + b) ≤ 0`, and then `w += y x` and `b += y`. Samples are taken one at a
time, whatever the batch size. With more than two classes, each has a perceptron against the rest.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.errors import require
from zoo.layers import Dense, Network
from zoo.layers.dense import AgainstFirst
from zoo.tasks import FlatClassifier


class Perceptron(FlatClassifier):
    """A linear classifier that learns by the classic rule, from zero weights. Its loss is the share of mistakes."""

    fixed = ("optimizer", "schedule", "warmup", "label_smoothing", "class_weights")

    def __init__(self, lr: float = 1.0, **kwargs: Any) -> None:
        super().__init__(
            optimizer="sgd", lr=lr, schedule="constant", warmup=0, label_smoothing=0, class_weights=None, **kwargs
        )
        head = AgainstFirst if self.num_classes == 2 else Dense
        self.net = Network([nn.Flatten()], head(self.features, self.num_classes))
        for parameter in self.net.parameters():
            nn.init.zeros_(parameter)

    def step(self, batch: tuple[Tensor, Tensor]) -> tuple[int, dict[str, Tensor]]:
        x, labels = batch[0].flatten(1), batch[1]
        require(labels.ndim == 1, "The perceptron needs whole labels.\nLeave out --data.mixup.")
        used = slice(self.num_classes == 2, None)
        y = 2.0 * F.one_hot(labels, self.num_classes)[:, used] - 1
        with torch.autocast(x.device.type, enabled=False):
            margins = y * self(x)[:, used]
            wrong = wrong_in_turn(x, y, margins.detach(), self.hparams["lr"])
        updates = -(margins * wrong).sum()  # one step of SGD on this is the sum of the updates
        share = wrong.any(1).mean(dtype=torch.float32)
        return len(x), {"loss": share + updates - updates.detach(), "accuracy": 1 - share}


def wrong_in_turn(x: Tensor, y: Tensor, margins: Tensor, lr: float) -> Tensor:
    """Which answers are wrong when each sample meets the weights that those before it have left."""
    margins, i = margins.clone(), -1
    while len(later := (margins[i + 1 :] <= 0).any(1).nonzero()):
        i += 1 + int(later[0])
        margins[i + 1 :] += lr * (margins[i] <= 0) * y[i] * y[i + 1 :] * (x[i + 1 :] @ x[i] + 1)[:, None]
    return margins <= 0
