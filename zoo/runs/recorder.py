"""The callback that keeps a run's record: the loss curve, the clock, the best scores and the summary."""

import copy
import math
from collections.abc import Mapping
from contextlib import suppress
from time import perf_counter
from typing import Any

import lightning as L
import torch
from torch import Tensor

from datamodules import DataModule, UserError
from zoo.callbacks.base import is_last_update
from zoo.callbacks.samples import batch_length
from zoo.optim.scaling import applied_rate
from zoo.runs.environment import environment
from zoo.runs.folder import Row, Run
from zoo.runs.logger import standard
from zoo.tasks import saved
from zoo.tasks.tally import from_all_processes

# For a module that does not say which metric picks its best checkpoint.
USUAL_MONITORS = (("val/accuracy", "max"), ("val/acc", "max"), ("val/loss", "min"))


class Diverged(UserError):
    """Training produced NaN or infinity."""


class Recorder(L.Callback):
    """Works for any LightningModule. Other callbacks add to the record through `summary()` and `findings()`."""

    def __init__(self, run: Run, config: dict[str, Any]) -> None:
        self.run, self.config = run, config
        self.best: dict[str, Any] = {}  # the validation scores of best.ckpt
        self.loss = math.nan  # over the latest logging interval
        self.started = False
        self._losses: list[Tensor] = []
        self._rate = math.nan
        self._born = self._mark = perf_counter()
        self._busy = 0.0  # seconds spent on training batches and their loading
        self._samples = 0  # on this process; rank 0 also holds those from before a resume

    def setup(self, trainer: L.Trainer, pl_module: L.LightningModule, stage: str) -> None:
        self._trainer = trainer

    def clock(self) -> Row:
        """Where training is."""
        trainer = self._trainer
        return {"step": trainer.global_step, "epoch": trainer.current_epoch, "seconds": round(self._seconds(), 3)}

    def _seconds(self) -> float:
        return perf_counter() - self._born

    # The loss curve

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self.started = True
        self.write_summary(trainer, "running")
        self._mark = perf_counter()

    def on_train_epoch_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self._mark = perf_counter()

    def on_train_batch_start(
        self, trainer: L.Trainer, pl_module: L.LightningModule, batch: Any, batch_idx: int
    ) -> None:
        self._samples += batch_length(batch)
        if trainer.optimizers:
            self._rate = applied_rate(trainer.optimizers[0])

    def on_train_batch_end(
        self, trainer: L.Trainer, pl_module: L.LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        if isinstance(outputs, Mapping) and "loss" in outputs:
            self._losses.append(outputs["loss"])
        if final := is_last_update(trainer):  # Lightning validates only where an interval ends, or when told to stop
            trainer.should_stop, trainer.check_val_every_n_epoch = True, 1
        interval = trainer.log_every_n_steps or 50  # type: ignore[attr-defined]
        if final or trainer.is_last_batch or len(self._losses) >= interval * trainer.accumulate_grad_batches:
            self.flush(trainer)
        now = perf_counter()
        self._busy, self._mark = self._busy + now - self._mark, now

    def flush(self, trainer: L.Trainer) -> None:
        """Log the mean loss since the last call, and stop if it is not finite."""
        if not self._losses:
            return
        own = torch.stack(self._losses).mean().item() * trainer.accumulate_grad_batches
        self._losses.clear()
        self.loss = sum(from_all_processes(trainer, own)) / trainer.world_size
        for logger in trainer.loggers:
            logger.log_metrics({"step/loss": self.loss, "step/lr": self._rate}, trainer.global_step)
        self._require_finite(trainer, "The loss", self.loss)

    def check_weights(self, trainer: L.Trainer) -> None:
        """Stop before weights that are not finite replace a good checkpoint."""
        total = sum(parameter.detach().sum(dtype=torch.float32) for parameter in trainer.lightning_module.parameters())
        self._require_finite(trainer, "A weight", float(total))

    def _require_finite(self, trainer: L.Trainer, what: str, value: float) -> None:
        if not math.isfinite(value):
            raise Diverged(
                f"{what} turned {'NaN' if math.isnan(value) else 'infinite'} by step {trainer.global_step}: "
                "training diverged.\n"
                "Lower --model.lr, lengthen --model.warmup, or clip with --trainer.gradient_clip_val 1."
            )

    # Scores

    def on_validation_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if trainer.sanity_checking:
            return
        scores = {name: value for name, value in standard(trainer.callback_metrics).items() if name.startswith("val/")}
        scores = trainer.strategy.broadcast(scores)
        self._require_finite(trainer, "The validation loss", scores.get("val/loss", 0))
        monitors = [getattr(pl_module, "monitor", ("", "")), *USUAL_MONITORS]
        name, mode = next((pair for pair in monitors if isinstance(pair, tuple) and pair[0] in scores), (None, None))
        sign = 1 if mode == "max" else -1
        if name is None or name not in self.best or sign * scores[name] >= sign * self.best[name]:
            place = {"best/step": trainer.global_step, "best/epoch": trainer.current_epoch}
            self.best = scores | place | {"best/metric": name, "best/mode": mode}
            if trainer.is_global_zero:
                self.run.write_findings("val", findings_of(pl_module))
        self._mark = perf_counter()

    def on_train_epoch_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self.flush(trainer)
        self.check_weights(trainer)

    # The summary

    def on_train_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self.pool_samples(trainer)

    def pool_samples(self, trainer: L.Trainer) -> None:
        """Hand every process's sample count to rank 0. Every process must call this."""
        self._samples = sum(from_all_processes(trainer, self._samples)) * trainer.is_global_zero

    def on_fit_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if self.started or self.run.summary.get("status") in ("running", "stopped"):  # resumed with nothing left to do
            self.write_summary(trainer, "finished")

    def on_exception(self, trainer: L.Trainer, pl_module: L.LightningModule, exception: BaseException) -> None:
        stopped = isinstance(exception, KeyboardInterrupt | SystemExit)
        if self.started:
            with suppress(OSError):  # a full disk may be the very cause
                self.write_summary(
                    trainer, "diverged" if isinstance(exception, Diverged) else "stopped" if stopped else "failed"
                )

    def write_summary(self, trainer: L.Trainer, status: str) -> None:
        """Replace summary.json with what is known now."""
        if not trainer.is_global_zero:
            return
        curves = self.run.curves
        summary = {"status": status, **self.best}
        if isinstance(data := trainer.datamodule, DataModule):  # type: ignore[attr-defined]
            summary |= data.summary() | ({"val/fingerprint": data.fingerprint("val")} if self.best else {})
        summary |= {name: value for row in curves for name, value in row.items() if name.startswith("train/")}
        summary |= {
            "train/updates": trainer.global_step,
            "train/samples": self._samples,
            "train/seconds": round(self._seconds(), 3),
            "train/samples_per_second": round(self._samples / self._busy, 1) if self._busy else None,
        }
        findings: dict[str, Any] = {}
        for callback in trainer.callbacks:  # type: ignore[attr-defined]
            summary |= callback.summary() if hasattr(callback, "summary") else {}
            findings |= findings_of(callback)
        kept = {name: value for name, value in self.run.summary.items() if name.startswith("wandb/")}
        self.run.write_findings("training", findings)
        self.run.write_summary(summary | environment(trainer) | kept)

    # Checkpoints

    def state_dict(self) -> dict[str, Any]:
        self.pool_samples(self._trainer)
        return {"best": self.best, "seconds": self._seconds(), "busy": self._busy, "samples": self._samples}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best, self._busy = state_dict["best"], state_dict["busy"]
        self._born -= state_dict["seconds"]
        self._samples = state_dict["samples"] * self._trainer.is_global_zero

    def on_save_checkpoint(self, trainer: L.Trainer, pl_module: L.LightningModule, checkpoint: dict[str, Any]) -> None:
        saved.section(checkpoint)["config"] = copy.deepcopy(self.config)


def findings_of(source: object) -> dict[str, Any]:
    """What a module or callback has found, if it offers anything."""
    return source.findings() if hasattr(source, "findings") else {}
