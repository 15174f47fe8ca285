"""The gated recurrent unit: gates let the state stay as it is (Cho et al. 2014, arxiv.org/abs/1406.1078).

`zoo.layers.GRUCell` has its equations. As in torch, the reset gate acts after the state's product, not before.
"""

from torch import nn

from zoo.layers.recurrent import Recurrent
from zoo.layers.unrolled import FastGRU
from zoo.tasks.recurrent_lm import RecurrentLM


class GRU(RecurrentLM):
    """A recurrent language model with reset and update gates."""

    def core(self, inputs: int, hidden: int, layers: int, dropout: float) -> nn.Module:
        return Recurrent(FastGRU, inputs, hidden, layers, dropout)
