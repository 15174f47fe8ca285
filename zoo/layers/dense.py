"""A linear layer that trains at full speed on every processor with AVX-512."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

HAS_AVX512 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
ONEDNN_IS_WIDER = HAS_AVX512 and "AMD" in torch.cpu.get_capabilities()["cpu_name"]  # on Intel's, MKL is the faster
MIN_MULTIPLICATIONS = 2**23  # below this, calling oneDNN costs more than it saves


class Dense(nn.Linear):
    """`nn.Linear`, with the same parameters and results.

    torch multiplies matrices with MKL, which leaves half of an AMD core's vector width unused. In training on such a
    CPU, large products go to oneDNN, the library behind torch's convolutions.
    """

    def forward(self, x: Tensor) -> Tensor:
        return dense(x, self.weight, self.bias) if self.training else super().forward(x)


class AgainstFirst(Dense):
    """Logits for K classes, of which the first is always 0, so that each other is the log-odds against it."""

    def __init__(self, features: int, classes: int) -> None:
        super().__init__(features, classes - 1)

    def forward(self, x: Tensor) -> Tensor:
        return F.pad(super().forward(x), (1, 0))


def is_plain_cpu_work(x: Tensor) -> bool:
    """Whether it is in 32 bits on a CPU, and nothing is recording or transforming the operations."""
    return (
        x.is_cpu
        and x.dtype == torch.float32
        and not (torch.is_autocast_enabled("cpu") or torch.compiler.is_compiling() or torch.jit.is_tracing())
        and not (torch._C._are_functorch_transforms_active() or torch._C._len_torch_dispatch_stack())
    )


def dense(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear`, by the faster library."""
    if not (ONEDNN_IS_WIDER and is_plain_cpu_work(x) and x.numel() * len(weight) >= MIN_MULTIPLICATIONS):
        return F.linear(x, weight, bias)
    if x.ndim == 2:
        return _Product.apply(x, weight, bias)
    return _Product.apply(x.reshape(-1, x.shape[-1]), weight, bias).view(*x.shape[:-1], -1)


def adding_product(weight: Tensor, rows: int) -> Callable[[Tensor, Tensor], Tensor]:
    """`total += x @ weight.T` without gradients, for many `x` of so many rows. The weight is laid out for them once."""
    if not ONEDNN_IS_WIDER or 2 * rows * weight.numel() < MIN_MULTIPLICATIONS:
        columns = weight.T.contiguous()
        return lambda total, x: total.addmm_(x, columns)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), rows)
    return lambda total, x: total.add_(_product(x, packed))


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


class _Product(torch.autograd.Function):
    """`x @ weight.T + bias`."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _product(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        product = F.linear if torch.is_grad_enabled() else _product  # second derivatives need torch's own
        needs_x, needs_weight, needs_bias = ctx.needs_input_grad
        return (
            product(grad, weight.T) if needs_x else None,
            product(grad.T, x.T) if needs_weight else None,
            grad.sum(0) if needs_bias else None,
        )
