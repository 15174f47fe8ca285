"""A throwaway copy of the model under training, on which anything may be measured."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import lightning as L
import numpy as np
import torch
from lightning.pytorch.utilities.seed import isolate_rng
from lightning.pytorch.utilities.signature_utils import is_param_in_hook_signature
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils.data import DataLoader, Dataset

from zoo.callbacks.accumulation import Accumulated, loss_of, parts_of
from zoo.callbacks.samples import Samples, batch_length


def obstacle(trainer: L.Trainer) -> str | None:
    """Why the model cannot be probed, if it cannot."""
    if not trainer.lightning_module.automatic_optimization:
        return "with manual optimisation, its training_step would change the real weights"
    if not Samples(trainer.train_dataloader).is_indexed:
        return "its training data is neither the zoo's nor one DataLoader over an indexed data set"
    try:
        _replicate(trainer)
    except (TypeError, RuntimeError) as error:
        return f"it cannot be copied ({error})"
    return None


def pass_size(trainer: L.Trainer) -> int:
    """The samples in one forward pass of training, which are known to fit in memory."""
    step, size = trainer.lightning_module.training_step, getattr(trainer.train_dataloader, "batch_size", None) or 32
    return min(size, step.limit) if isinstance(step, Accumulated) else size


class _Detaching(TorchFunctionMode):
    """Lets deepcopy pass a loss or output that a module has kept from its last step."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kept = func is Tensor.__deepcopy__ and not args[0].is_leaf
        return args[0].detach() if kept else func(*args, **kwargs or {})


def _replicate(trainer: L.Trainer) -> tuple[L.LightningModule, dict[int, Any]]:
    original = trainer.lightning_module
    shared = (Dataset, DataLoader, L.LightningDataModule, Accumulated)
    memo = {id(value): value for value in vars(original).values() if isinstance(value, shared)}
    with _Detaching():
        module = copy.deepcopy(original, memo)
    vars(module).pop("training_step", None)
    vars(module).update(log=_ignore, log_dict=_ignore, _trainer=trainer)
    return module, memo


class Probe:
    """A copy of the module that logs nothing, and samples that do not come out of the training order."""

    def __init__(self, trainer: L.Trainer) -> None:
        self.trainer = trainer
        self.samples = Samples(trainer.train_dataloader)
        self.rng = np.random.default_rng(trainer.global_step)
        self.pass_size = pass_size(trainer)
        self.module, self.memo = _replicate(trainer)  # `memo` maps the original's parts to the copy's, for deepcopy
        self.parameters: list[nn.Parameter] = [p for p in self.module.parameters() if p.requires_grad]
        self._takes_index = is_param_in_hook_signature(self.module.training_step, "batch_idx", min_args=2)

    def on_device(self, batch: Any) -> Any:
        """A loader's batch as `training_step` gets it."""
        trainer = self.trainer
        batch = trainer.lightning_module._on_before_batch_transfer(trainer.precision_plugin.convert_input(batch))
        return trainer.strategy.batch_to_device(batch)

    def batch(self, size: int) -> Any:
        """Independent training samples, augmented as in training."""
        return self.on_device(self.samples.draw(size, self.rng, augmented=True, replace=True))

    def fixed_parts(self, size: int, samples: Samples | None = None) -> list[tuple[float, Any]]:
        """The same samples at every step, without augmentation, in parts that fit in memory: each with its share."""
        batch = self.on_device((samples or self.samples).draw(size, np.random.default_rng(0)))
        return list(parts_of(batch, min(batch_length(batch), 256, max(64, self.pass_size))))

    def loss(self, batch: Any) -> Tensor:
        """The copy's training loss."""
        return loss_of(self.module.training_step(batch, *[0] * self._takes_index))

    def gradient(self, batch: Any) -> Tensor:
        """The gradient of that loss, as one vector."""
        return flat(torch.autograd.grad(self.loss(batch), self.parameters, materialize_grads=True))

    @torch.no_grad()
    def mean_loss(self, parts: list[tuple[float, Any]]) -> float:
        """The loss over all parts."""
        return float(sum(share * self.loss(part) for share, part in parts))

    @torch.no_grad()
    def move_to(self, vector: Tensor) -> None:
        """Set the copy's parameters from one vector."""
        for parameter, values in zip(self.parameters, vector.split([p.numel() for p in self.parameters]), strict=True):
            parameter.copy_(values.view(parameter.shape))


@contextmanager
def probing(trainer: L.Trainer) -> Iterator[Probe]:
    """A probe, with the random streams of torch, numpy and Python put back afterwards."""
    with isolate_rng(), torch.enable_grad():
        yield Probe(trainer)


def flat(tensors: Any) -> Tensor:
    """Tensors joined into one vector."""
    return torch.cat([tensor.reshape(-1) for tensor in tensors])


def _ignore(*args: Any, **kwargs: Any) -> None:
    pass
