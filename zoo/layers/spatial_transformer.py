"""A layer that learns to turn, zoom and move its input (Jaderberg et al. 2015, arxiv.org/abs/1506.02025)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.errors import require
from datamodules.images.augment import affine_grid
from zoo.layers.init import initialize
from zoo.layers.plan import Builder, Conv, Pool

GLANCE = 24  # the localisation network sees its input no finer than this


class SpatialTransformer(nn.Module):
    """Resamples `(B, C, H, W)` images or feature maps on affine grids that it predicts. It starts as the identity.

    Args:
        channels: Of the input.
        side: Of the input.
        out_side: Of the output; by default the input's.
        count: Transformers side by side. Their outputs are stacked as `count * channels` channels.
    """

    identity: Tensor

    def __init__(self, channels: int, side: int, out_side: int | None = None, count: int = 1) -> None:
        super().__init__()
        require(count >= 1, f"A SpatialTransformer needs a count of at least 1, not {count}.")
        self.out_side, self.count = out_side or side, count
        stride = -(-side // GLANCE)
        builder = Builder(channels, -(-side // stride), small=True)
        self.localise = nn.Sequential(
            *[nn.AvgPool2d(stride, ceil_mode=True)] * (stride > 1),
            *builder.layers([Conv(16, 5), Pool(kernel=2), Conv(32, 5), Pool(kernel=2)]),
            *builder.flatten(GLANCE),
            nn.Linear(builder.channels, 32),
            nn.LayerNorm(32),  # keeps the steps of the six numbers small, however wide the layer before is
            nn.ReLU(),
        )
        self.regress = nn.Linear(32, 6 * count)
        self.register_buffer("identity", torch.eye(2, 3), persistent=False)
        initialize(self.localise, "he")
        nn.init.zeros_(self.regress.weight)
        nn.init.zeros_(self.regress.bias)

    def theta(self, x: Tensor) -> Tensor:
        """`(B, count, 2, 3)` matrices that map output coordinates, from -1 to 1, to input coordinates."""
        return self.identity + self.regress(self.localise(x)).unflatten(1, (self.count, 2, 3))

    def forward(self, x: Tensor) -> Tensor:
        return self.resample(x, self.theta(x), self.out_side)

    @staticmethod
    def resample(x: Tensor, theta: Tensor, side: int) -> Tensor:
        """`(B, count * C, side, side)`: `x` on each of the grids."""
        B, count, C = *theta.shape[:2], x.shape[1]
        grids = affine_grid(theta.flatten(0, 1), side, side).reshape(B, count * side, side, 2)
        views = F.grid_sample(x.to(theta.dtype), grids, align_corners=False)
        return views.view(B, C, count, side, side).transpose(1, 2).flatten(1, 2)
