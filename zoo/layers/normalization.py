"""Two variants of BatchNorm, for inputs of any rank with channels on axis 1."""

import torch
from torch import Tensor
from torch.nn.modules.batchnorm import _BatchNorm


class _AnyRank(_BatchNorm):
    def _check_input_dim(self, input: Tensor) -> None:
        pass


class GhostBatchNorm(_AnyRank):
    """Normalises each group of `ghost_size` samples by its own statistics (Hoffer, Hubara and Soudry 2017).

    A remainder is spread over the groups, so that none is smaller.
    """

    ghost_size = 32

    def forward(self, input: Tensor) -> Tensor:
        ghosts = len(input) // self.ghost_size
        if not self.training or ghosts < 2:
            return super().forward(input)
        small, extra = divmod(len(input), ghosts)
        sizes = [small + 1] * extra + [small] * (ghosts - extra)
        return torch.cat([_BatchNorm.forward(self, ghost) for ghost in input.split(sizes)])


class FrozenBatchNorm(_AnyRank):
    """Always normalises by its stored statistics, and never updates them."""

    def forward(self, input: Tensor) -> Tensor:
        statistics = (self.running_mean, self.running_var)
        return torch.nn.functional.batch_norm(input, *statistics, self.weight, self.bias, training=False, eps=self.eps)
