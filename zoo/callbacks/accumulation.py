"""One update from a batch that is too large for one pass."""

from collections.abc import Iterator, Mapping
from typing import Any

import lightning as L
import torch
from lightning_utilities import apply_to_collection
from torch import Tensor

from datamodules.errors import require
from zoo.callbacks.samples import batch_length


def loss_of(output: Any) -> Tensor:
    """The loss in what `training_step` returns."""
    require(output is not None, "training_step returned no loss.")
    return output["loss"] if isinstance(output, Mapping) else output


def parts_of(batch: Any, limit: int) -> Iterator[tuple[float, Any]]:
    """Nearly equal parts of at most `limit` samples, each with its share of the batch's loss.

    A batch whose loss is not a mean over its samples, but over tokens for instance, counts them in `loss_terms()`.
    """
    size = batch_length(batch)
    terms = getattr(type(batch), "loss_terms", batch_length)
    count = -(-size // limit)

    def cut(tensor: Tensor, start: int, end: int) -> Tensor:
        require(
            tensor.ndim == 0 or len(tensor) == size, "A batch can be split only if each tensor has a row per sample."
        )
        return tensor[start:end] if tensor.ndim else tensor

    for i in range(count):
        start, end = size * i // count, size * (i + 1) // count
        part = apply_to_collection(batch, Tensor, cut, start, end)
        yield terms(part) / terms(batch), part


class Accumulated:
    """Stands in for a module's `training_step`, and runs it on parts of at most `limit` samples.

    Lightning still sees one batch and one update, so its counters, schedules, clipping and DDP need no adjusting.
    Unlike `accumulate_grad_batches`, it weights a short part by its size, which keeps a mean loss's gradient exact.
    """

    def __init__(self, module: L.LightningModule, limit: int) -> None:
        self.module, self.limit = module, limit
        self.__wrapped__ = module.training_step  # Lightning reads the signature from here

    def __call__(self, batch: Any, *args: Any) -> Any:
        if batch_length(batch) <= self.limit:
            return self.__wrapped__(batch, *args)
        module, total = self.module, torch.zeros((), device=self.module.device)
        parameters = [p for p in module.parameters() if p.requires_grad]
        scaler = getattr(module.trainer.precision_plugin, "scaler", None)
        scale = scaler.get_scale() if scaler else 1.0
        sums: dict[Tensor, Tensor] = {}
        for share, part in parts_of(batch, self.limit):
            output = self.__wrapped__(part, *args)
            loss = share * loss_of(output)
            with torch.autocast(module.device.type, enabled=False):
                grads = torch.autograd.grad(scale * loss, parameters, allow_unused=True)
            for parameter, grad in zip(parameters, grads, strict=True):
                if grad is not None:
                    sums[parameter] = sums.get(parameter, 0) + grad / scale
            total = total + loss.detach()
        loss = _WithGradients.apply(total, list(sums.values()), *sums)
        return {**output, "loss": loss} if isinstance(output, Mapping) else loss


class _WithGradients(torch.autograd.Function):
    """A loss whose gradients are already known."""

    @staticmethod
    def forward(ctx: Any, loss: Tensor, gradients: list[Tensor], *parameters: Tensor) -> Tensor:
        ctx.gradients = gradients
        return loss.clone()

    @staticmethod
    def backward(ctx: Any, factor: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(factor * gradient for gradient in ctx.gradients)
