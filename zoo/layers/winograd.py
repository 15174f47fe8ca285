"""3x3 convolutions with a quarter of the multiplications (Lavin and Gray 2015, arxiv.org/abs/1509.09308).

A convolution multiplies polynomials, and a product of polynomials is known from its values at a few points. So a 6x6
tile of the input and the filter are each turned into 36 values, whose products give a 4x4 tile of the output.
cuDNN does this on a GPU. torch's CPU kernels do not.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zoo.layers.dense import HAS_AVX512, ONEDNN_IS_WIDER, is_plain_cpu_work

POINTS = (0.0, 0.625, -0.625, 1.5, -1.5)  # with infinity. These round less than the paper's 0, ±1 and ±2
# Below these the transforms cost more than they save. With AVX-512, torch's own kernels are twice as hard to beat,
# and twice again where they are wider than MKL's, which multiply here.
FEWEST_CHANNELS, FEWEST_TILES = 256 if ONEDNN_IS_WIDER else 128 if HAS_AVX512 else 64, 64
TILES_AT_ONCE = 256


class Conv2d(nn.Conv2d):
    """`nn.Conv2d`, with the same parameters and results. On a CPU, a wide 3x3 one takes Winograd's way."""

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        plain = (self.kernel_size, self.stride, self.padding, self.dilation) == ((3, 3), (1, 1), (1, 1), (1, 1))
        if plain and self.groups == 1 and self.padding_mode == "zeros" and _pays(input, weight):
            return _Winograd.apply(input, weight, bias)
        return super()._conv_forward(input, weight, bias)


def _pays(x: Tensor, weight: Tensor) -> bool:
    """The gain grows with the root of the channels, and with the share of the tiles that the image fills."""
    if x.ndim != 4 or not is_plain_cpu_work(x):
        return False
    B, _, H, W = x.shape
    tiles = _tiles(H) * _tiles(W)
    return B * tiles >= FEWEST_TILES and min(weight.shape[:2]) * (H * W / (16 * tiles)) ** 2 >= FEWEST_CHANNELS


def _tiles(side: int) -> int:
    return -(-side // 4)


@cache
def _transforms() -> tuple[Tensor, ...]:
    """The `(36, 36)`, `(36, 9)` and `(36, 16)` matrices for a flattened input tile, filter and output tile."""
    with torch.inference_mode(False):
        points = torch.tensor(POINTS, dtype=torch.float64, device="cpu")
        tile, kernel, output = (
            torch.cat([torch.vander(points, n, True), torch.eye(n).to(points)[-1:]]) for n in (6, 3, 4)
        )
        return tuple(torch.kron(m, m).float() for m in (tile.inverse().T.contiguous(), kernel, output))


def _transformed(matrix: Tensor, x: Tensor) -> Tensor:
    """The matrix times each of many flattened tiles, which go in and come out as `(values, tiles, C)`."""
    return torch.bmm(matrix.expand(x.shape[1], -1, -1), x.transpose(0, 1)).transpose(0, 1)


def _flat(tiles: Tensor) -> Tensor:
    """`(..., side, side, C)` as `(values, tiles, C)`."""
    return tiles.reshape(-1, tiles.shape[-2] ** 2, tiles.shape[-1]).transpose(0, 1)


def _windows(x: Tensor, side: int) -> Tensor:
    """`(B, rows, columns, side, side, C)`: a view of the windows that start at every fourth pixel of `(B, H, W, C)`."""
    return x.unfold(1, side, 4).unfold(2, side, 4).movedim(3, 5)


def _padded(x: Tensor, border: int) -> Tensor:
    """`(B, H, W, C)` filled up to whole tiles, with a border."""
    below, right = (-side % 4 + border for side in x.shape[1:3])
    return F.pad(x, (0, 0, border, right, border, below)) if below or right else x


def _chunks(x: Tensor) -> Iterator[slice]:
    """A few images at a time, so that their transforms stay in the processor's cache."""
    images = max(1, TILES_AT_ONCE // (_tiles(x.shape[1]) * _tiles(x.shape[2])))
    return (slice(first, first + images) for first in range(0, len(x), images))


class _Winograd(torch.autograd.Function):
    """`F.conv2d(x, weight, bias, padding=1)`. Within, images are `(B, H, W, C)` and the outputs have K channels."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        of_tile, of_filter, of_output = _transforms()
        (B, _, H, W), K = x.shape, len(weight)
        filters = _transformed(of_filter, _flat(weight.movedim(1, 3)))  # (36, K, C)
        result = torch.empty(B, K, H, W, memory_format=torch.channels_last, dtype=x.dtype, device=x.device)
        x, y = x.movedim(1, 3), result.movedim(1, 3)
        for rows in _chunks(x):
            products = _transformed(of_tile, _flat(_windows(_padded(x[rows], 1), 6))) @ filters.mT  # (36, tiles, K)
            whole = y[rows] if H % 4 == W % 4 == 0 else y.new_empty(len(y[rows]), 4 * _tiles(H), 4 * _tiles(W), K)
            places = _windows(whole, 4)
            tiles = _transformed(of_output.T, products).transpose(0, 1).view_as(places)
            places.copy_(tiles) if bias is None else torch.add(tiles, bias, out=places)
            if H % 4 or W % 4:
                y[rows] = whole[:, :H, :W]
        return result

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        needs_x, needs_weight, needs_bias = needs = ctx.needs_input_grad
        if torch.is_grad_enabled():  # second derivatives need torch's own
            one = [1, 1]
            return torch.ops.aten.convolution_backward(
                grad, x, weight, [len(weight)], one, one, one, False, [0, 0], 1, needs
            )
        of_tile, of_filter, of_output = _transforms()
        filters = _transformed(of_filter, _flat(weight.movedim(1, 3)))
        x, grad = x.movedim(1, 3), grad.movedim(1, 3)
        (_, H, W, _), by_x, by_filters = x.shape, x.new_empty(x.shape), filters.new_empty(filters.shape)
        for rows in _chunks(x):
            by_products = _transformed(of_output, _flat(_windows(_padded(grad[rows], 0), 4)))  # (36, tiles, K)
            padded = _padded(x[rows], 1)
            if needs_weight:
                by_filters.baddbmm_(
                    by_products.mT, _transformed(of_tile, _flat(_windows(padded, 6))), beta=rows.start > 0
                )
            if needs_x:
                places = _windows(padded.zero_(), 6)
                tiles = _transformed(of_tile.T, by_products @ filters).transpose(0, 1).view_as(places)
                for i, j in ((0, 0), (0, 4), (4, 0), (4, 4)):  # windows overlap, and these parts of them do not
                    places[..., i : i + 4, j : j + 4, :].add_(tiles[..., i : i + 4, j : j + 4, :])
                by_x[rows] = padded[:, 1 : H + 1, 1 : W + 1]
        return (
            by_x.movedim(3, 1) if needs_x else None,
            _transformed(of_filter.T, by_filters).permute(1, 2, 0).unflatten(2, (3, 3)) if needs_weight else None,
            grad.sum((0, 1, 2)) if needs_bias else None,
        )
