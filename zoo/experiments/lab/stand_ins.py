"""Models and data that only show a point, and that nobody should train for use."""

import random
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.base import Split
from datamodules.sequences.base import Example
from datamodules.sequences.sentences import Sentences
from zoo.layers.recurrent import Recurrent
from zoo.models.basic.mlp import MLP
from zoo.models.recurrent.birnn import BiRNNClassifier
from zoo.tasks.recurrent_lm import RecurrentLM


class SquaredErrorMLP(MLP):
    """An MLP that is trained by the squared error of its probabilities."""

    def scores(self, logits: Tensor, y: Tensor) -> dict[str, Tensor]:
        errors = logits.softmax(1) - F.one_hot(y, self.num_classes)
        return super().scores(logits, y) | {"loss": errors.square().sum(1).mean()}


class BothWays(nn.Module):
    """A state that has read up to each token, plus one that has read from the end back to `skip` tokens after it."""

    def __init__(self, inputs: int, hidden: int, skip: int) -> None:
        super().__init__()
        self.forwards, self.backwards, self.skip = *(Recurrent(nn.LSTM, inputs, hidden) for _ in range(2)), skip

    def forward(self, x: Tensor, state: Sequence[Tensor] = ()) -> tuple[Tensor, list[Tensor]]:
        past, after = self.forwards(x, state)
        future = F.pad(self.backwards(x.flip(1))[0].flip(1), (0, 0, 0, self.skip))[:, self.skip :]
        return past + future, after


class BidirectionalLM(RecurrentLM):
    """A next-token model that reads from both ends, and so sees its target.

    Args:
        gap: Read from the end only up to the target, which makes it a gap to fill.
    """

    def __init__(self, gap: bool = False, **kwargs: Any) -> None:
        self.gap = gap
        super().__init__(**kwargs)

    def core(self, inputs: int, hidden: int, layers: int, dropout: float) -> nn.Module:
        return BothWays(inputs, hidden, 2 * self.gap)


class OpenGates(BiRNNClassifier):
    """Its GRU's update gates, or its LSTM's forget gates, start at 0.98 where torch has 0.5 (Gers et al. 2000)."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for name, bias in self.net.named_parameters():
            if "bias_hh" in name:
                nn.init.constant_(bias.detach().split(self.hparams["hidden"])[1], 4.0)  # the second gate, in both


class Recall(Sentences):
    """Random digits, then the letter that is the label. A network that reads backwards must keep it past the digits.

    Args:
        distance: The number of digits.
    """

    def __init__(self, distance: int = 10, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.distance, self.draw = distance, torch.initial_seed()

    def read(self, split: Split) -> list[Example]:
        rng = random.Random(f"{self.draw}{split}")
        labels = rng.choices("abcd", k=2000 if split == "train" else 400)
        return [(" ".join([*rng.choices("0123456789", k=self.distance), label]), label) for label in labels]
