"""What the callbacks share: a history that survives a resume, and when to measure."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import lightning as L
import torch
from lightning.pytorch.trainer.states import TrainerFn
from torch import Tensor

from datamodules.errors import require
from zoo.callbacks.probe import Probe, obstacle, probing
from zoo.callbacks.samples import Samples


class Recording(L.Callback):
    """Keeps rows of measurements, and notes that a reader of them needs. A run's report shows both."""

    prefix: ClassVar[str]  # of the logged names

    def __init__(self) -> None:
        self.history: list[dict[str, Any]] = []
        self.notes: list[str] = []

    def record(self, trainer: L.Trainer, **values: Any) -> None:
        """Add a row. Its numbers also go to the loggers."""
        self.history.append({"step": trainer.global_step, **values})
        numbers = {f"{self.prefix}/{name}": value for name, value in values.items() if isinstance(value, int | float)}
        for logger in trainer.loggers if numbers else []:
            logger.log_metrics(numbers, trainer.global_step)

    def note(self, text: str) -> None:
        """Add a note, once."""
        if text not in self.notes:
            self.notes.append(text)

    def column(self, name: str) -> list[Any]:
        """Every recorded value of one name."""
        return [row[name] for row in self.history if row.get(name) is not None]

    def results(self) -> dict[str, Any]:
        """The figures that sum the history up. By default, the last row's numbers and words."""
        last = self.history[-1] if self.history else {}
        return {name: value for name, value in last.items() if name != "step" and isinstance(value, int | float | str)}

    def summary(self) -> dict[str, Any]:
        """The results under the names that a run's summary has."""
        return {f"{self.prefix}/{name}": value for name, value in self.results().items()}

    def findings(self) -> dict[str, Any]:
        """Everything, as plain data for the report."""
        return {self.prefix: {"history": self.history, "notes": self.notes}}

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history, "notes": self.notes}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.history, self.notes = list(state_dict["history"]), list(state_dict["notes"])


class Probing(Recording):
    """Measures a copy of the model after some epochs and when training ends.

    Args:
        every_n_epochs: Also measure after every so many epochs.
    """

    essential: ClassVar[bool] = True  # whether the callback has no purpose if it cannot measure
    samples_between: ClassVar[float] = math.inf  # of training, where `every_n_epochs` is not given

    def __init__(self, every_n_epochs: int | None = None) -> None:
        super().__init__()
        require(every_n_epochs is None or every_n_epochs >= 1, "every_n_epochs must be at least 1.")
        self.every_n_epochs = every_n_epochs
        self.can_probe = False
        self._measured_at: int | None = None

    def measure(self, trainer: L.Trainer, probe: Probe) -> None:
        """Measure and `record`."""
        raise NotImplementedError

    def probe(self, trainer: L.Trainer) -> None:
        """Measure now, unless that was done at this step."""
        if self.can_probe and self._measured_at != trainer.global_step:
            self._measured_at = trainer.global_step
            with probing(trainer) as probe:
                self.measure(trainer, probe)

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        reason = obstacle(trainer)
        self.can_probe, self._measured_at = reason is None, None
        if reason:
            require(not self.essential, f"{type(self).__name__} cannot measure: {reason}.")
            self.note(f"{type(self).__name__} took effect, but could not probe the model: {reason}.")

    def on_train_epoch_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if self.can_probe:
            every = self.every_n_epochs or -(-self.samples_between // Samples(trainer.train_dataloader).size)
            if is_last_update(trainer) or (trainer.current_epoch + 1) % every == 0:
                self.probe(trainer)

    def on_train_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self.probe(trainer)


class Stepwise(Recording):
    """Measures some of the updates: every so many, and more often at the start, where most happens."""

    def __init__(self, every_n_steps: int) -> None:
        super().__init__()
        require(every_n_steps >= 1, "every_n_steps must be at least 1.")
        self.every_n_steps = every_n_steps

    def is_due(self, step: int) -> bool:
        """Whether to measure the update `step`, counted from 0."""
        return step % self.every_n_steps == 0 or (step < self.every_n_steps and step.bit_count() == 1)


def is_fitting(stage: str) -> bool:
    """Whether `setup` or `teardown` was called for `fit`."""
    return stage == TrainerFn.FITTING


def is_last_update(trainer: L.Trainer) -> bool:
    """Whether the update just made ends training."""
    last_epoch = trainer.current_epoch + 1 == trainer.max_epochs
    return trainer.should_stop or trainer.global_step == trainer.max_steps or (last_epoch and trainer.is_last_batch)


def norms(tensors: list[Tensor]) -> Tensor:
    """Each tensor's Euclidean norm."""
    return torch.stack([torch.linalg.vector_norm(tensor.detach(), dtype=torch.float32) for tensor in tensors])


def gradient_norms(trainer: L.Trainer, optimizer: Any) -> Mapping[str, float]:
    """The norm of each parameter's gradient, within `on_before_optimizer_step`: before any clipping."""
    grads = {name: p.grad for name, p in trainer.lightning_module.named_parameters() if p.grad is not None}
    scaler = getattr(trainer.precision_plugin, "scaler", None)
    scale = scaler.get_scale() if scaler and getattr(optimizer, "_step_supports_amp_scaling", False) else 1
    return dict(zip(grads, (norms(list(grads.values())) / scale).tolist(), strict=True)) if grads else {}
