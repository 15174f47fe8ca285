"""ResNet: each block adds its input to its output, so that depth no longer hinders optimisation.

He, Zhang, Ren and Sun 2015, arxiv.org/abs/1512.03385.
"""

from typing import Any, ClassVar, NamedTuple

import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.errors import choose
from zoo.layers import Conv2d
from zoo.layers.plan import scaled
from zoo.tasks import Pretrainable


class Plan(NamedTuple):
    """The blocks in each stage and the first stage's width, which doubles from stage to stage."""

    blocks: tuple[int, ...]
    width: int
    bottleneck: bool = False


IMAGENET = {18: Plan((2, 2, 2, 2), 64), 34: Plan((3, 4, 6, 3), 64), 50: Plan((3, 4, 6, 3), 64, bottleneck=True)}
CIFAR = {6 * n + 2: Plan((n, n, n), 16) for n in (3, 5, 7, 9, 18)}


def conv_norm(before: int, after: int, kernel_size: int, stride: int = 1) -> list[nn.Module]:
    return [Conv2d(before, after, kernel_size, stride, kernel_size // 2, bias=False), nn.BatchNorm2d(after)]


def relu() -> nn.Module:
    return nn.ReLU(inplace=True)


def basic(before: int, width: int, stride: int) -> list[nn.Module]:
    return [*conv_norm(before, width, 3, stride), relu(), *conv_norm(width, width, 3)]


def bottleneck(before: int, width: int, stride: int) -> list[nn.Module]:
    middle = conv_norm(width, width, 3, stride)  # the paper strides the first convolution; this is torchvision's v1.5
    return [*conv_norm(before, width, 1), relu(), *middle, relu(), *conv_norm(width, 4 * width, 1)]


class PaddedShortcut(nn.Module):
    """The paper's option A: every other pixel, and zeros for the new channels."""

    def __init__(self, extra: int) -> None:
        super().__init__()
        self.extra = extra

    def forward(self, x: Tensor) -> Tensor:
        return F.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, 0, self.extra))


class Residual(nn.Module):
    """`relu(body(x) + shortcut(x))`."""

    def __init__(self, body: list[nn.Module], shortcut: nn.Module) -> None:
        super().__init__()
        self.body = nn.Sequential(*body)
        self.shortcut = shortcut

    def forward(self, x: Tensor) -> Tensor:
        return self.body(x).add_(self.shortcut(x)).relu_()


class ResNet(Pretrainable):
    """Residual networks of depth 18, 34 and 50, and the narrow CIFAR ones of depth 20 to 110.

    Args:
        depth: 18 (the default), 34, 50, 20, 32, 44, 56 or 110.
        shortcuts: Without them, this is the paper's plain network.
        zero_gamma: Start each block as the identity, by zeroing its last BatchNorm's scale (Goyal et al. 2017).
    """

    small_width = 1.0
    twins: ClassVar[dict[str, dict[str, Any]]] = {f"resnet{depth}": {"depth": depth} for depth in IMAGENET}

    def __init__(
        self, depth: int | None = None, shortcuts: bool = True, zero_gamma: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        depth = self.settle("depth", depth, 18)
        plan = choose("ResNet depth", depth, IMAGENET | CIFAR)
        make_body, expansion = (bottleneck, 4) if plan.bottleneck else (basic, 1)

        def block(before: int, width: int, stride: int) -> nn.Module:
            body, after = make_body(before, width, stride), width * expansion
            if not shortcuts:
                return nn.Sequential(*body, relu())
            if zero_gamma:
                nn.init.zeros_(body[-1].get_parameter("weight"))
            if before == after:
                return Residual(body, nn.Identity())
            if depth in CIFAR:
                return Residual(body, PaddedShortcut(after - before))
            return Residual(body, nn.Sequential(*conv_norm(before, after, 1, stride)))

        channels = first = scaled(plan.width, self.width)
        if depth in IMAGENET and not self.small:  # pooling before the ReLU gives the same result for less work
            layers = [*conv_norm(self.in_channels, first, 7, stride=2), nn.MaxPool2d(3, 2, 1), relu()]
        else:  # small images keep their size, as in the paper's CIFAR networks
            layers = [*conv_norm(self.in_channels, first, 3), relu()]
        for stage, blocks in enumerate(plan.blocks):
            width = first * 2**stage
            for i in range(blocks):
                layers.append(block(channels, width, stride=2 if stage > 0 and i == 0 else 1))
                channels = width * expansion
        self.assemble([*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten()], channels)
