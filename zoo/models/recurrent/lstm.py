"""Long short-term memory: a cell that is only added to, behind gates (Hochreiter and Schmidhuber 1997).

`zoo.layers.LSTMCell` has its equations.
"""

from torch import nn

from zoo.layers.recurrent import Recurrent
from zoo.tasks.recurrent_lm import RecurrentLM


class LSTM(RecurrentLM):
    """A recurrent language model with a memory cell and input, forget and output gates."""

    def core(self, inputs: int, hidden: int, layers: int, dropout: float) -> nn.Module:
        return Recurrent(nn.LSTM, inputs, hidden, layers, dropout)
