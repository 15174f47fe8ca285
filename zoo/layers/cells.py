"""One step of each recurrent layer, written out for reading.

The models train with torch's fused layers, which compute the same from the same weights.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class _Cell(nn.Module):
    """Two dense layers, for the input and for the state, each with the rows of all gates."""

    def __init__(self, inputs: int, hidden: int, gates: int) -> None:
        super().__init__()
        self.input = nn.Linear(inputs, gates * hidden)
        self.recurrent = nn.Linear(hidden, gates * hidden)


class RNNCell(_Cell):
    """Elman 1990."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__(inputs, hidden, gates=1)

    def forward(self, x: Tensor, h: Tensor) -> Tensor:
        return torch.tanh(self.input(x) + self.recurrent(h))


class GRUCell(_Cell):
    """Cho et al. 2014. The paper and the textbook reset the state before its product (`reset_first`), torch after."""

    def __init__(self, inputs: int, hidden: int, reset_first: bool = False) -> None:
        super().__init__(inputs, hidden, gates=3)
        self.reset_first = reset_first

    def forward(self, x: Tensor, h: Tensor) -> Tensor:
        x_reset, x_update, x_candidate = self.input(x).chunk(3, -1)
        h_reset, h_update, h_candidate = self.recurrent(h).chunk(3, -1)
        reset = torch.sigmoid(x_reset + h_reset)  # how much of the state the candidate sees
        update = torch.sigmoid(x_update + h_update)  # how much of the state stays
        if self.reset_first:
            h_candidate = F.linear(reset * h, self.recurrent.weight.chunk(3)[2], self.recurrent.bias.chunk(3)[2])
        else:
            h_candidate = reset * h_candidate
        return update * h + (1 - update) * torch.tanh(x_candidate + h_candidate)


class LSTMCell(_Cell):
    """Hochreiter and Schmidhuber 1997, with the forget gate of Gers, Schmidhuber and Cummins 2000."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__(inputs, hidden, gates=4)

    def forward(self, x: Tensor, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        h, c = state
        write, keep, candidate, show = (self.input(x) + self.recurrent(h)).chunk(4, -1)
        c = torch.sigmoid(keep) * c + torch.sigmoid(write) * torch.tanh(candidate)
        return torch.sigmoid(show) * torch.tanh(c), c
