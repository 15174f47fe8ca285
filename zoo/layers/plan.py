"""Convolutional networks written as tables. A plan lists steps; the builder works out their input channels."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import torch
from torch import Tensor, nn

from zoo.layers.winograd import Conv2d


class Step:
    """One entry of a plan."""


@dataclass(frozen=True)
class Conv(Step):
    """A convolution, BatchNorm if the network has it, and a ReLU. By default its padding keeps the size."""

    channels: int
    kernel: int | tuple[int, int] = 1
    stride: int = 1
    pad: int | None = None
    groups: int = 1


@dataclass(frozen=True)
class Pool(Step):
    """Pooling. With `ceil`, a window may reach over the edge; without `count_pad`, an average ignores the padding."""

    kind: Literal["max", "avg"] = "max"
    kernel: int = 3
    stride: int = 2
    pad: int = 0
    ceil: bool = False
    count_pad: bool = True


class Concat(Step):
    """Paths side by side, whose outputs are stacked as channels."""

    def __init__(self, *paths: Sequence[Step]) -> None:
        self.paths = paths


@dataclass(frozen=True)
class Add(Step):
    """`x + scale * conv(body(x))`, where a linear 1x1 convolution restores the channels; then a ReLU."""

    body: Concat
    scale: float
    relu: bool = True


@dataclass(frozen=True)
class Layer(Step):
    """Any module that keeps the shape."""

    module: nn.Module


class Branches(nn.ModuleList):
    """What `Concat` builds."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([path(x) for path in self], 1)


class ScaledResidual(nn.Module):
    """What `Add` builds, before the ReLU."""

    def __init__(self, body: Sequence[nn.Module], scale: float) -> None:
        super().__init__()
        self.body, self.scale = nn.Sequential(*body), scale

    def forward(self, x: Tensor) -> Tensor:
        return x.add(self.body(x), alpha=self.scale)


def scaled(channels: int, width: float) -> int:
    """Channels times the width multiplier, as a multiple of 8."""
    return 8 * max(1, round(channels * width / 8))


@dataclass
class Builder:
    """Turns steps into layers, and keeps track of the `channels` and `side` of the maps.

    Args:
        channels: Of the input.
        side: Of the input.
        width: Multiplies every number of channels.
        small: For small images: a first convolution with a stride becomes a 3x3 without, and no step loses a border.
        norm: Put BatchNorm after each convolution.
        bias: Give convolutions a bias under BatchNorm too, where it has no effect but on the parameter count.
        eps: BatchNorm's.
    """

    channels: int
    side: int
    width: float = 1.0
    small: bool = False
    norm: bool = True
    bias: bool = False
    eps: float = 1e-5
    at_start: bool = True

    def layers(self, steps: Sequence[Step]) -> list[nn.Module]:
        """The layers of the next steps."""
        layers: list[nn.Module] = []
        for step in steps:
            match step:
                case Conv():
                    layers += self._conv(step)
                case Pool():  # max and ReLU commute, and after the pooling there is less to do
                    early = step.kind == "max" and step.stride > 1 and bool(layers) and isinstance(layers[-1], nn.ReLU)
                    layers.insert(len(layers) - early, self._pool(step))
                case Concat():
                    layers.append(self._concat(step))
                case Add():
                    inner = replace(self)
                    body = [inner._concat(step.body), nn.Conv2d(inner.channels, self.channels, 1)]
                    layers += [ScaledResidual(body, step.scale), *[nn.ReLU(inplace=True)] * step.relu]
                case Layer():
                    layers.append(copy.deepcopy(step.module))
        return layers

    def flatten(self, side: int = 1) -> list[nn.Module]:
        """Average the maps to a side, which those of a small image may stay below, and make one vector of them."""
        side = min(side, self.side) if self.small else side
        pool = [nn.AdaptiveAvgPool2d(side)] * (side == 1 or side != self.side)
        self.channels, self.side = self.channels * side**2, 1
        return [*pool, nn.Flatten()]

    def _conv(self, conv: Conv) -> list[nn.Module]:
        if self.small and self.at_start and conv.stride > 1:
            conv = Conv(conv.channels, 3)
        kernel = conv.kernel if isinstance(conv.kernel, tuple) else (conv.kernel, conv.kernel)
        pad = (kernel[0] // 2, kernel[1] // 2) if self.small or conv.pad is None else (conv.pad, conv.pad)
        before, after = self.channels, scaled(conv.channels, self.width)
        self.channels, self.side = after, (self.side + 2 * pad[0] - kernel[0]) // conv.stride + 1
        self.at_start = False
        layer = Conv2d(before, after, kernel, conv.stride, pad, groups=conv.groups, bias=self.bias or not self.norm)
        return [layer, *[nn.BatchNorm2d(after, self.eps)] * self.norm, nn.ReLU(inplace=True)]

    def _pool(self, pool: Pool) -> nn.Module:
        if self.small:
            pool = replace(pool, pad=(pool.kernel - 1) // 2, ceil=pool.kernel % 2 == 0)
        self.side = (math.ceil if pool.ceil else math.floor)((self.side + 2 * pool.pad - pool.kernel) / pool.stride) + 1
        if pool.kind == "max":
            return nn.MaxPool2d(pool.kernel, pool.stride, pool.pad, ceil_mode=pool.ceil)
        return nn.AvgPool2d(pool.kernel, pool.stride, pool.pad, pool.ceil, pool.count_pad)

    def _concat(self, concat: Concat) -> nn.Module:
        forks = [replace(self) for _ in concat.paths]
        paths = [nn.Sequential(*fork.layers(path)) for fork, path in zip(forks, concat.paths, strict=True)]
        self.channels, self.side = sum(fork.channels for fork in forks), forks[0].side
        return Branches(paths)
