"""Variants of BatchNorm, for inputs of any rank with channels on axis 1, and its forerunner."""

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm


class _AnyRank(_BatchNorm):
    def _check_input_dim(self, input: Tensor) -> None:
        pass


class WrittenOutBatchNorm(_AnyRank):
    """BatchNorm from its equations, for reading. It equals torch's."""

    running_mean: Tensor
    running_var: Tensor
    momentum: float

    def forward(self, input: Tensor) -> Tensor:
        x = input.movedim(1, -1).to(self.weight.dtype)
        mean, variance = self.running_mean, self.running_var
        if self.training:
            rows = x.flatten(0, -2)  # each pixel of each sample counts alike
            variance, mean = torch.var_mean(rows, 0, correction=0)
            self.running_mean.lerp_(mean.detach(), self.momentum)
            self.running_var.lerp_(variance.detach() * len(rows) / (len(rows) - 1), self.momentum)
        return (self.weight * (x - mean) / (variance + self.eps).sqrt() + self.bias).movedim(-1, 1)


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


class LocalResponseNorm(nn.Module):
    """AlexNet's: `x / (2 + 1e-4 * s) ** 0.75`, where `s` sums the squares of five neighbouring channels.

    The sum is a 1x1 convolution here, which is many times faster than `nn.LocalResponseNorm`'s pooling.
    """

    def forward(self, x: Tensor) -> Tensor:
        band = x.new_full((x.shape[1], x.shape[1]), 1e-4).triu(-2).tril(2)
        root = nn.functional.conv2d(x * x, band[:, :, None, None], x.new_full((x.shape[1],), 2)).rsqrt()
        return x * root * root.sqrt()
