"""torch's fused recurrent layers, with states that have the batch first and that padding leaves alone."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from datamodules.errors import require
from zoo.layers.dropout import Dropout

Kind = Callable[..., nn.RNNBase]


def _run(layer: nn.RNNBase, x: Tensor, state: Any = None) -> Any:
    """Under autocast, torch's LSTM would ask oneDNN for bfloat16 even on a CPU where oneDNN has none."""
    in_16_bits = isinstance(layer, nn.LSTM) and x.is_cpu and torch.is_autocast_enabled("cpu")
    if in_16_bits and torch.backends.mkldnn.is_available() and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        with torch.autocast("cpu", enabled=False):
            return layer(x.float(), state)
    return layer(x, state)


class Recurrent(nn.Module):
    """`nn.RNN`, `nn.GRU` or `nn.LSTM` over `(B, T, inputs)`. A state is a list of `(B, layers, hidden)` tensors."""

    def __init__(self, kind: Kind, inputs: int, hidden: int, layers: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        require(min(inputs, hidden, layers) >= 1, "Widths and the number of layers must be at least 1.")
        self.fused = kind(inputs, hidden, layers, batch_first=True, dropout=dropout * (layers > 1))

    def forward(self, x: Tensor, state: Sequence[Tensor] = ()) -> tuple[Tensor, list[Tensor]]:
        before = tuple(part.transpose(0, 1).contiguous() for part in state)
        outputs, after = _run(self.fused, x, before[0] if len(before) == 1 else before or None)
        return outputs, [part.transpose(0, 1) for part in (after if isinstance(after, tuple) else [after])]


class RecurrentEncoder(nn.Module):
    """Reads padded sentences. Bidirectional, each direction has half of `hidden`."""

    def __init__(self, kind: Kind, inputs: int, hidden: int, layers: int, dropout: float, bidirectional: bool) -> None:
        super().__init__()
        directions = 1 + bidirectional
        require(layers >= 1 and hidden % directions == 0, "layers must be at least 1, and hidden an even number.")
        self.layers: Any = nn.ModuleList(
            nn.ModuleList(kind(width, hidden // directions, batch_first=True) for _ in range(directions))
            for width in [inputs, *[hidden] * (layers - 1)]
        )
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The top layer's `(B, S, hidden)` outputs, and the `(B, layers, hidden)` state after each sentence's end."""
        rows, last = torch.arange(x.shape[0], device=x.device), mask.sum(1) - 1
        mirror = rows[:, None], last[:, None] - torch.arange(x.shape[1], device=x.device)
        finals = []
        for forwards, *backwards in self.layers:
            x = self.dropout(x)
            passes = [_run(forwards, x)[0], *(_run(rnn, x[mirror])[0] for rnn in backwards)]  # padding comes last
            finals.append(torch.cat([each[rows, last] for each in passes], 1))
            x = torch.cat([passes[0], *(each[mirror] for each in passes[1:])], 2)
        return x, torch.stack(finals, 1)
