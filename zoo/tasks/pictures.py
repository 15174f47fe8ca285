"""Small pictures that a model hands to its report, as plain data."""

import base64
from typing import Any

import torch
from torch import Tensor, nn
from torchvision.io import encode_png
from torchvision.utils import make_grid

FILTERS_SHOWN = 96
HIGHLIGHT = (255, 140, 0)


def picture(pixels: Tensor, caption: str) -> dict[str, Any]:
    """`(C, H, W)` bytes as a base64 `png`, with its `caption`."""
    return {"png": base64.b64encode(encode_png(pixels.contiguous(), 1).numpy().data).decode(), "caption": [caption]}


def lit(pixels: Tensor, light: Tensor) -> Tensor:
    """The picture dimmed, and orange as far as a `(1, H, W)` map from 0 to 1 says."""
    return (0.7 * pixels.expand(3, -1, -1)).lerp(torch.tensor(HIGHLIGHT).float()[:, None, None], 0.75 * light).byte()


def first_filters(net: nn.Module) -> dict[str, dict[str, Any]]:
    """The filters of the first convolution on one sheet, each scaled so that grey is zero."""
    conv = next((module for module in net.modules() if isinstance(module, nn.Conv2d)), None)
    if conv is None or conv.in_channels not in (1, 3):
        return {}
    filters = conv.weight[:FILTERS_SHOWN].detach().float().cpu()
    filters = filters / filters.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-12) / 2 + 0.5
    sheet = make_grid(filters, nrow=16, padding=1, pad_value=1)
    return {"filters": picture((255 * sheet).byte(), f"{len(filters)} of {conv.out_channels}")}
