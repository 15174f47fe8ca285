"""The simple recurrent network: a state that each token updates (Elman 1990, "Finding structure in time").

`zoo.layers.RNNCell` has its equation.
"""

from torch import nn

from zoo.layers.recurrent import Recurrent
from zoo.layers.unrolled import FastRNN
from zoo.tasks.recurrent_lm import RecurrentLM


class RNN(RecurrentLM):
    """A language model whose state passes through one tanh layer at each token."""

    def core(self, inputs: int, hidden: int, layers: int, dropout: float) -> nn.Module:
        return Recurrent(FastRNN, inputs, hidden, layers, dropout)
