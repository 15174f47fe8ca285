"""The long short-term memory-network: an LSTM that goes on from a mix of its past states, chosen by attention.

Cheng, Dong and Lapata 2016, arxiv.org/abs/1601.06733. The tape holds the last `memory` states, not a whole sentence's.
"""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.errors import require
from zoo.layers import AdditiveAttention, Dropout, LSTMCell
from zoo.layers.attention import watching
from zoo.tasks.recurrent_lm import RecurrentLM


class MemoryLayer(nn.Module):
    """Its state is the last mix's h, and tapes of M slots: each one's key, its h and c, and whether it is filled."""

    def __init__(self, inputs: int, hidden: int, memory: int) -> None:
        super().__init__()
        self.cell = LSTMCell(inputs, hidden)
        self.attention = AdditiveAttention(inputs + hidden, hidden, -(-hidden // 4))
        self.shapes = [(hidden,), (memory, self.attention.key.out_features), (memory, 2 * hidden), (memory,)]

    def forward(self, xs: Tensor, state: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        mixed_h, *tapes = state or [xs.new_zeros(len(xs), *shape) for shape in self.shapes]
        outputs = []
        for x in xs.unbind(1):
            keys, states, filled = tapes
            mix = self.attention(torch.cat([x, mixed_h], 1)[:, None], keys, states, filled[:, None] > 0)
            mixed_h, mixed_c = mix[:, 0].chunk(2, 1)
            h, c = self.cell(x, (mixed_h, mixed_c))
            newest = self.attention.key(h), torch.cat([h, c], 1), torch.ones_like(filled[:, 0])
            tapes = [torch.cat([tape[:, 1:], new[:, None]], 1) for tape, new in zip(tapes, newest, strict=True)]
            outputs.append(h)
        return torch.stack(outputs, 1), [mixed_h, *tapes]


class MemoryLayers(nn.Module):
    """Such layers, one above the other."""

    def __init__(self, inputs: int, hidden: int, layers: int, dropout: float, memory: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(MemoryLayer(width, hidden, memory) for width in [inputs, *[hidden] * (layers - 1)])
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, state: Sequence[Tensor] = ()) -> tuple[Tensor, list[Tensor]]:
        after = []
        for i, layer in enumerate(self.layers):
            x, own = layer(self.dropout(x) if i else x, state[4 * i : 4 * i + 4])
            after += own
        return x, after


class LSTMN(RecurrentLM):
    """An LSTM language model that attends over its own past states.

    Args:
        memory: The number of past states that it chooses from. With 1 it is an LSTM.
    """

    def __init__(self, memory: int = 8, **kwargs: Any) -> None:
        require(memory >= 1, f"memory must be at least 1, not {memory}.")
        self.memory = memory
        super().__init__(**kwargs)

    def core(self, inputs: int, hidden: int, layers: int, dropout: float) -> nn.Module:
        return MemoryLayers(inputs, hidden, layers, dropout, self.memory)

    def attention(self, tokens: Tensor) -> Tensor:
        with watching(self.net.core.layers[-1].attention) as steps:
            self.net.forward(tokens[None])
        T = len(tokens)  # at step t, the tape's last slot is token t - 1
        return torch.stack([F.pad(weights[0, 0], (T, T - t))[-T:] for t, weights in enumerate(steps)])
