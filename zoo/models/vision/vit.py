"""The Vision Transformer: an image as a sequence of patches (Dosovitskiy et al. 2020, arxiv.org/abs/2010.11929).

The tiny and small sizes are those of Touvron et al. 2020, arxiv.org/abs/2012.12877.
"""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.errors import choose, require
from zoo.layers import TransformerBlock
from zoo.layers.plan import scaled
from zoo.tasks import Pretrainable
from zoo.tasks.vit_weights import RENAMES, read_vit
from zoo.tasks.weights import Weights

HEADS = {"tiny": 3, "small": 6, "base": 12}  # each 64 wide


class PatchTokens(nn.Module):
    """`(B, C, H, W)` to `(B, 1 + patches, D)`: a class token, then each patch's projection, plus learned positions."""

    def __init__(self, channels: int, side: int, patch: int, width: int) -> None:
        super().__init__()
        self.grid = math.ceil(side / patch)
        self.token = nn.Parameter(torch.zeros(1, 1, width))
        self.positions = nn.Parameter(0.02 * torch.randn(1, 1 + self.grid**2, width))
        self.project = nn.Conv2d(channels, width, patch, stride=patch, padding=(self.grid * patch - side + 1) // 2)

    def forward(self, x: Tensor) -> Tensor:
        patches = self.project(x).flatten(2).mT  # (B, patches, D)
        return torch.cat([self.token.expand(x.shape[0], -1, -1), patches], 1) + self.positions


class ClassToken(nn.Module):
    """`(B, T, D)` to `(B, D)`."""

    def forward(self, x: Tensor) -> Tensor:
        return x[:, 0]


class ViT(Pretrainable):
    """A Transformer encoder over patches, from tiny to B/16 with 86,567,656 parameters.

    Args:
        size: tiny, small or base. By default base, and tiny on small images.
        depth: The number of blocks. By default 12, and 4 on small images.
        patch_size: By default 16, and an eighth of the side, rounded up, on small images.
        dropout: The share of each block's outputs that is dropped in training.
        norm_eps: LayerNorm's; by default 1e-6.
        init: xavier, he or torch.
    """

    lr_factor, small_width, default_clip = 0.3, 0.5, 1.0
    renames: ClassVar[Mapping[str, str]] = RENAMES

    def __init__(
        self,
        size: str | None = None,
        depth: int | None = None,
        patch_size: int | None = None,
        dropout: float = 0.0,
        norm_eps: float | None = None,
        init: str = "xavier",
        **kwargs: Any,
    ) -> None:
        super().__init__(init=init, **kwargs)
        heads = choose("ViT size", self.settle("size", size, "tiny" if self.small else "base"), HEADS)
        depth = self.settle("depth", depth, 4 if self.small else 12)
        patch = self.settle("patch_size", patch_size, math.ceil(self.image_size / 8) if self.small else 16)
        require(min(depth, patch) >= 1, "depth and patch_size must be at least 1.")
        D, eps = heads * scaled(64, self.width), self.settle("norm_eps", norm_eps, 1e-6)
        blocks = [TransformerBlock(D, heads, 4 * D, dropout, eps) for _ in range(depth)]
        tokens = PatchTokens(self.in_channels, self.image_size, patch, D)
        self.assemble([tokens, *blocks, ClassToken(), nn.LayerNorm(D, eps)], D)

    def identify(self, tensors: dict[str, Tensor], weights: Weights) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return read_vit(tensors, weights, HEADS, self.image_size)

    def attention_maps(self, x: Tensor) -> Tensor:
        """`(B, grid, grid)`: how much of each patch reaches the class token, by attention rollout.

        Each block mixes tokens by its heads' mean weights and by its shortcut (Abnar and Zuidema 2020).
        """
        x = self.layers[0](x)
        flow = identity = torch.eye(x.shape[1], device=x.device)
        for block in self.layers:
            if isinstance(block, TransformerBlock):
                flow = (block.attention.weights(block.attention_norm(x)).mean(1).float() + identity) / 2 @ flow
                x = block(x)
        return flow[:, 0, 1:].unflatten(1, (math.isqrt(x.shape[1] - 1), -1))

    def illustrate(self, x: Tensor) -> dict[str, list[dict[str, Any]]]:
        maps = F.interpolate(self.attention_maps(x)[:, None], x.shape[2:], mode="bilinear")
        maps -= maps.amin((2, 3), keepdim=True)
        maps /= maps.amax((2, 3), keepdim=True).clamp(min=1e-12)
        pictures = []
        for image, attention in zip(x, maps, strict=True):
            pictures += [self.picture(image, "input"), self.picture(image, "attention", attention)]
        return {"attention": pictures}
