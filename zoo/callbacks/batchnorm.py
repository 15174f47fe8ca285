"""The BatchNorm ablation."""

from functools import partial
from typing import Any

import lightning as L
import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from datamodules.errors import choose, require
from zoo.callbacks.base import Probing
from zoo.callbacks.probe import Probe, pass_size
from zoo.layers.batchnorm_edit import MODES, apply_batchnorm, batchnorms, edits_of
from zoo.layers.init import WEIGHT_LAYERS
from zoo.tasks import saved

SPELLINGS = {"groupnorm": "group", "layernorm": "layer"}


class BatchNormAblation(Probing):
    """Changes a network's BatchNorm, and records each layer's activations and how far running statistics lag.

    Args:
        mode: keep, none, before, after, frozen, ghost, group or layer; see `apply_batchnorm`.
        ghost_size: Samples per ghost batch.
        groups: The most groups that GroupNorm makes.
        strict: Stop if the network already has the form asked for. Sweeps turn this off, as that is their baseline.
        every_n_epochs: How often to record. By default, after each 50,000 samples or so.
    """

    prefix = "batchnorm"
    essential = False
    samples_between = 50_000

    def __init__(
        self, mode: str, ghost_size: int = 32, groups: int = 8, strict: bool = True, every_n_epochs: int | None = None
    ) -> None:
        super().__init__(every_n_epochs)
        self.mode = SPELLINGS.get(mode.lower(), mode.lower())
        choose("BatchNorm mode", self.mode, dict.fromkeys(MODES))
        self.ghost_size, self.groups, self.strict = ghost_size, groups, strict

    def setup(self, trainer: L.Trainer, pl_module: L.LightningModule, stage: str) -> None:
        # Any later, and the optimizer would miss the new parameters.
        edit: dict[str, Any] = {"mode": self.mode, "ghost_size": self.ghost_size, "groups": self.groups}
        if self.mode == "keep" or edit in edits_of(pl_module):
            return
        require(
            self.mode not in ("ghost", "frozen") or not getattr(trainer.strategy, "_layer_sync", None),
            f"sync_batchnorm would turn {self.mode} BatchNorm back into the ordinary kind. Switch it off.",
        )
        if not apply_batchnorm(pl_module, **edit):
            form = "no BatchNorm" if self.mode == "none" else f"BatchNorm {self.mode} every activation"
            unchanged = f"{type(pl_module).__name__} has {form} as it is, so mode {self.mode} changes nothing."
            require(not self.strict, f"{unchanged}\nUse mode keep for the network as it is.")
            self.note(unchanged)

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        super().on_train_start(trainer, pl_module)
        if self.mode == "frozen" and not any(norm.num_batches_tracked for norm in batchnorms(pl_module).values()):
            self.note("The frozen statistics were never trained, so these layers pass their input on as it is.")
        if trainer.global_step == 0:
            self.probe(trainer)

    def on_train_epoch_start(self, trainer: Any, pl_module: L.LightningModule) -> None:
        size_is_fixed = (
            getattr(trainer.train_dataloader, "batch_size", None) and not trainer.reload_dataloaders_every_n_epochs
        )
        if self.mode == "ghost" and size_is_fixed:
            require(
                (size := pass_size(trainer)) >= 2 * self.ghost_size,
                f"A pass of {size} samples holds no two ghost batches of {self.ghost_size}, so nothing would change.\n"
                "Lower ghost_size or raise the batch size.",
            )

    def measure(self, trainer: L.Trainer, probe: Probe) -> None:
        """One batch of training's size goes through the copy. A layer's activations are the next one's input."""
        layers: list[list[float]] = []
        gaps: list[float] = []
        for layer in probe.module.modules():
            if isinstance(layer, WEIGHT_LAYERS):
                layer.register_forward_pre_hook(partial(_activations, layers))
            elif isinstance(layer, _BatchNorm) and layer.track_running_stats:
                layer.register_forward_pre_hook(partial(_gap, gaps))
        with torch.no_grad():
            probe.loss(probe.batch(min(256, max(2, probe.pass_size))))
        self.record(trainer, gap=sum(gaps) / len(gaps) if gaps else None, gaps=gaps, layers=layers)

    def on_save_checkpoint(self, trainer: L.Trainer, pl_module: L.LightningModule, checkpoint: dict[str, Any]) -> None:
        saved.record_edits(pl_module, checkpoint)


def _activations(layers: list[list[float]], layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
    """Appends the mean, the deviation and the share of zeros."""
    x = inputs[0].float()
    layers.append([x.mean().item(), x.std().item(), 1 - x.count_nonzero().item() / x.numel()])


def _gap(gaps: list[float], norm: Any, inputs: tuple[Tensor, ...]) -> None:
    """Appends the distance between the batch's and the running Gaussian, in running deviations, over all channels."""
    x = inputs[0].float()
    std, mean = torch.std_mean(x, [axis for axis in range(x.ndim) if axis != 1])
    running_std = (norm.running_var + norm.eps).sqrt()
    gaps.append((torch.hypot(mean - norm.running_mean, std - norm.running_var.sqrt()) / running_std).mean().item())
