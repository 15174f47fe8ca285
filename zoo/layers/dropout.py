"""Dropout that spends little on random numbers."""

import torch
from torch import Tensor, nn

from datamodules.errors import require


class Dropout(nn.Dropout):
    """`nn.Dropout`. On a CPU, where drawing is slow, each 64-bit number serves four values, so `p` has 16 bits."""

    def __init__(self, p: float = 0.5) -> None:
        require(0 <= p < 1, f"dropout is a share from 0 to below 1, not {p}.")
        super().__init__(p)

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p and x.is_cpu) or torch.compiler.is_compiling():
            return super().forward(x)
        draws = torch.empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        kept = draws[: x.numel()].ge_(int(self.p * 2**16) - 2**15).view(x.shape)
        return x * kept.to(x.dtype).div_(1 - self.p)
