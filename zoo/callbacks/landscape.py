"""The shape of the loss around a solution (Keskar, Mudigere, Nocedal, Smelyanskiy and Tang 2016)."""

from typing import Any

import lightning as L
import torch
from torch import Tensor

from datamodules.errors import UserError, require
from zoo.callbacks.base import Probing
from zoo.callbacks.probe import Probe, flat
from zoo.callbacks.samples import Samples
from zoo.layers.batchnorm_edit import batchnorms
from zoo.tasks.saved import read_checkpoint

ASCENT_STEPS = 10


class Sharpness(Probing):
    """The largest rise of the training loss, in percent of 1 + loss, if each weight may move by `radius * (|w| + 1)`.

    The paper searches that box with ten steps of L-BFGS-B; this takes ten steps along the gradient's sign.

    Args:
        radius: The size of the box.
        samples: Training samples over which the loss is taken.
        every_n_epochs: Measure this often, and not only at the end.
    """

    prefix = "sharpness"

    def __init__(self, radius: float = 1e-3, samples: int = 2048, every_n_epochs: int | None = None) -> None:
        super().__init__(every_n_epochs)
        require(radius > 0 and samples >= 1, "radius must be positive, and samples at least 1.")
        self.radius, self.samples = radius, samples

    def measure(self, trainer: L.Trainer, probe: Probe) -> None:
        probe.module.eval()
        parts, here = probe.fixed_parts(self.samples), flat(probe.parameters).detach()
        box, offset = self.radius * (here.abs() + 1), torch.zeros_like(here)
        losses = [probe.mean_loss(parts)]
        for _ in range(ASCENT_STEPS):
            gradient = sum((share * probe.gradient(part) for share, part in parts), torch.zeros_like(here))
            offset = (offset + box / 4 * gradient.sign()).clamp(-box, box)
            probe.move_to(here + offset)
            losses.append(probe.mean_loss(parts))
        self.record(trainer, value=100 * (max(losses) - losses[0]) / (1 + losses[0]), ascent=losses)


class LossLine(Probing):
    """The loss along the line through another solution, at 0, and the trained weights, at 1.

    BatchNorm uses each batch's own statistics there, since the running ones belong to the two ends.

    Args:
        checkpoint: Holds the other solution, for the same network. By default, the weights before training.
        samples: Training and validation samples over which the loss is taken.
        points: Places on the line, from -1 to 2.
    """

    prefix = "line"

    def __init__(self, checkpoint: str | None = None, samples: int = 2048, points: int = 25) -> None:
        super().__init__()
        require(samples >= 1 and points >= 2, "samples must be at least 1, and points at least 2.")
        self.checkpoint, self.samples, self.points = checkpoint, samples, points
        self._other: Tensor | None = None

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        super().on_train_start(trainer, pl_module)
        own = {name: p.detach() for name, p in pl_module.named_parameters() if p.requires_grad}
        if self._other is None:
            other = read_checkpoint(self.checkpoint)["state_dict"] if self.checkpoint else own
            if any(name not in other or other[name].shape != p.shape for name, p in own.items()):
                raise UserError(f"{self.checkpoint} holds another network, so no line joins the two.")
            self._other = flat(other[name] for name in own).cpu()

    def measure(self, trainer: L.Trainer, probe: Probe) -> None:
        assert self._other is not None
        probe.module.eval()
        for norm in batchnorms(probe.module).values():
            norm.train()
        sources = {"training": probe.samples, "validation": Samples(trainer.val_dataloaders)}
        parts = {name: probe.fixed_parts(self.samples, each) for name, each in sources.items() if each.is_indexed}
        here, places = flat(probe.parameters).detach(), torch.linspace(-1, 2, self.points).tolist()
        losses: dict[str, list[float]] = {name: [] for name in parts}
        for place in places:
            probe.move_to(self._other.to(here).lerp(here, place))
            for name in parts:
                losses[name].append(probe.mean_loss(parts[name]))
        self.record(trainer, places=places, losses=losses)
        self.note(f"At 0 is {'the other solution' if self.checkpoint else 'the start'}; at 1, this run's last weights.")

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"other": self._other}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        self._other = state_dict["other"]
