"""The batch-size ablation."""

import math
import re
from collections.abc import Callable
from time import perf_counter
from typing import Any

import lightning as L
import torch

from datamodules.errors import UserError, choose, require
from zoo.callbacks.accumulation import Accumulated
from zoo.callbacks.base import Probing, is_fitting
from zoo.callbacks.memory import largest_pass
from zoo.callbacks.noise_scale import noise_and_signal, noise_scale
from zoo.callbacks.probe import Probe, probing
from zoo.callbacks.samples import Samples
from zoo.layers.batchnorm_edit import batchnorms
from zoo.optim.scaling import scale_rate

Size = int | str
SCALINGS: dict[str, Callable[[float], float]] = {"fixed": lambda k: 1.0, "linear": lambda k: k, "sqrt": math.sqrt}
NOISE_SAMPLES = 1024


def parse_schedule(given: Size | list[Size] | dict[int, Size]) -> dict[int, str]:
    """Sizes by the epoch, counted from 0, at which each begins."""
    if isinstance(given, str) and ":" in given:
        pairs: Any = [step.partition(":")[::2] for step in given.split("/")]
    else:
        pairs = given.items() if isinstance(given, dict) else enumerate(given if isinstance(given, list) else [given])
    schedule = {str(epoch).strip(): str(size).strip().lower() for epoch, size in pairs}
    require(
        "0" in schedule
        and all(
            epoch.isdecimal() and re.fullmatch(r"[1-9]\d*|full|\d*\.?\d+%", size) for epoch, size in schedule.items()
        ),
        f"A batch size is a number, a share (10%), full, or a schedule from epoch 0 on (0:64/5:256), not {given!r}.",
    )
    return {int(epoch): size for epoch, size in schedule.items()}


class BatchSizeAblation(Probing):
    """Trains at another batch size, and records the time per update and epoch and the gradient noise scale.

    Args:
        batch_size: Samples per update over all processes: a number, a share of the training set ("10%"), "full", or a
            schedule of these by epoch, as `{0: 64, 5: 256}` or "0:64/5:256".
        scaling: How the learning rate follows the batch size: fixed, linear or sqrt.
        base_batch_size: The size for which the rate was chosen. By default, the data's own batch size.
        max_batch_size: The most samples that a process takes in one pass; larger batches are accumulated. By default
            it is worked out from the device's memory.
        every_n_epochs: How often the noise scale is estimated. By default, after each 50,000 samples or so.
    """

    prefix = "batch"
    essential = False
    samples_between = 50 * NOISE_SAMPLES

    def __init__(
        self,
        batch_size: int | str | list[int | str] | dict[int, int | str],
        scaling: str = "fixed",
        base_batch_size: int | None = None,
        max_batch_size: int | None = None,
        every_n_epochs: int | None = None,
    ) -> None:
        super().__init__(every_n_epochs)
        for size in (base_batch_size, max_batch_size):
            require(size is None or size >= 1, "base_batch_size and max_batch_size must be at least 1.")
        self.schedule = parse_schedule(batch_size)
        self.scale = choose("rate scaling", scaling, SCALINGS)
        self.base_batch_size, self.max_batch_size = base_batch_size, max_batch_size
        self._epoch = {"updates": 0, "seconds": 0.0}

    def size_at(self, epoch: int) -> int:
        """The samples per update, over all processes, in an epoch."""
        given, processes = self.schedule[max(start for start in self.schedule if start <= epoch)], self._processes
        total = self._samples.size if self._samples.is_indexed or not given.isdecimal() else math.inf
        if given.isdecimal():
            size = int(given)
            require(size % processes == 0, f"A batch of {size} cannot be shared equally among {processes} processes.")
        else:
            size = int(total) if given == "full" else round(total * float(given[:-1]) / 100)
        require(
            1 <= size <= total, f"A batch of {given} is not from 1 to the {total:,} training samples. Use full for all."
        )
        return size

    # Putting the size into effect

    def setup(self, trainer: Any, pl_module: L.LightningModule, stage: str) -> None:
        if not is_fitting(stage):
            return
        require(
            trainer.accumulate_grad_batches == 1,
            "With accumulate_grad_batches, updates would not have the ablation's batch size.\n"
            "Leave it at 1, and give the ablation a max_batch_size if memory is short.",
        )
        self._processes = trainer.world_size
        # Every way of giving a Trainer data ends in this source, and nothing public reaches them all.
        source: Any = trainer.fit_loop._data_source
        source.dataloader = lambda: self._loader(trainer, type(source).dataloader(source))
        self._trainer_state = (type(trainer), trainer.reload_dataloaders_every_n_epochs)
        if len(self.schedule) > 1:  # Lightning's estimate, which schedulers ask for, assumes one size
            estimate = {"estimated_stepping_batches": property(self._total_updates)}
            trainer.__class__ = type(type(trainer).__name__, (type(trainer),), estimate)
            trainer.reload_dataloaders_every_n_epochs = 1

    def teardown(self, trainer: Any, pl_module: L.LightningModule, stage: str) -> None:
        if vars(trainer.fit_loop._data_source).pop("dataloader", None):
            trainer.__class__, trainer.reload_dataloaders_every_n_epochs = self._trainer_state
        if isinstance(vars(pl_module).get("training_step"), Accumulated):
            del pl_module.training_step

    def on_exception(self, trainer: L.Trainer, pl_module: L.LightningModule, exception: BaseException) -> None:
        self.teardown(trainer, pl_module, "fit")

    def _per_process(self, epoch: int) -> int:
        return -(-self.size_at(epoch) // self._processes)

    def _loader(self, trainer: L.Trainer, original: Any) -> Any:
        self._samples = Samples(original)
        self._samples.require_resizable()
        epoch = trainer.fit_loop.epoch_progress.current.processed  # type: ignore[attr-defined]
        for start in self.schedule:  # a size that is refused later would waste the epochs before it
            self.size_at(start)
        self._size = self.size_at(epoch)
        return self._samples.in_batches_of(self._per_process(epoch))

    def _total_updates(self, trainer: L.Trainer) -> float:
        trainer.fit_loop.setup_data()
        steps = math.inf if trainer.max_steps == -1 else trainer.max_steps
        if trainer.max_epochs in (None, -1) or not self._samples.is_indexed:
            return steps
        limit, total = trainer.limit_train_batches, 0
        for epoch in range(trainer.max_epochs or 0):
            sharers = 1 if self._samples.is_sharded else self._processes  # Lightning will shard it
            batches = len(self._samples.in_batches_of(self._per_process(epoch) * sharers))
            total += min(batches, limit) if isinstance(limit, int) else int(batches * limit)
        return min(total, steps)

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        super().on_train_start(trainer, pl_module)
        if trainer.max_epochs and 0 < trainer.max_epochs <= max(self.schedule):
            raise UserError(f"The batch size for epoch {max(self.schedule)} is never reached: epochs count from 0.")
        largest, limit = max(map(self._per_process, self.schedule)), self.max_batch_size
        if limit is None and largest > self._samples.loader.batch_size and self.can_probe:
            with probing(trainer) as probe:
                limit = trainer.strategy.broadcast(max(largest_pass(probe), self._samples.loader.batch_size))
        if limit is not None and largest > limit:
            require(pl_module.automatic_optimization, "A module with manual optimisation must accumulate by itself.")
            vars(pl_module)["training_step"] = Accumulated(pl_module, limit)
            effect = (
                "BatchNorm saw only those parts, so the gradient is not" if batchnorms(pl_module) else "The gradient is"
            )
            self.note(f"Batches were accumulated in parts of up to {limit:,} samples. {effect} that of a single pass.")
        self._begin(trainer)

    def on_train_epoch_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self._epoch = {"updates": 0, "seconds": 0.0}
        self._begin(trainer)

    def _begin(self, trainer: L.Trainer) -> None:
        ratio = self.size_at(trainer.current_epoch) / (self.base_batch_size or self._samples.loader.batch_size)
        for optimizer in trainer.optimizers if self.scale is not SCALINGS["fixed"] else []:
            scale_rate(optimizer, self.prefix, self.scale(ratio))
        self._mark = perf_counter()

    # Recording

    def on_train_batch_end(
        self, trainer: L.Trainer, pl_module: L.LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        if trainer.is_last_batch:
            torch.get_device_module(pl_module.device).synchronize()
        now = perf_counter()
        self._epoch["updates"] += 1
        self._epoch["seconds"] += now - self._mark
        self._mark = now

    def on_validation_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self._mark = perf_counter()

    def on_train_epoch_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if updates := self._epoch["updates"]:
            per_update, batches = self._epoch["seconds"] / updates, trainer.num_training_batches
            per_epoch = per_update * (batches if math.isfinite(batches) else updates)  # also for one cut short
            timing = {"seconds_per_update": per_update, "seconds_per_epoch": per_epoch}
            self.record(trainer, size=self._size, updates=trainer.global_step, **timing)
        super().on_train_epoch_end(trainer, pl_module)

    def measure(self, trainer: L.Trainer, probe: Probe) -> None:
        size = min(128, max(32, probe.pass_size))
        count = max(4, min(NOISE_SAMPLES, probe.samples.size // 4) // size)
        noise, signal = noise_and_signal((probe.gradient(probe.batch(size)) for _ in range(count)), size)
        self.record(trainer, noise_scale=noise_scale(noise, signal), estimates=[noise, signal])

    def results(self) -> dict[str, Any]:
        results = {name: self.column(name)[-1] for name in ("size", "updates") if self.column(name)}
        for name in ("seconds_per_update", "seconds_per_epoch"):
            results |= {name: sum(times) / len(times)} if (times := self.column(name)) else {}
        if estimates := self.column("estimates"):  # each is averaged first, since a ratio of noisy estimates is biased
            results["noise_scale"] = noise_scale(*map(sum, zip(*estimates, strict=True)))
        return results

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"epoch": self._epoch}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        self._epoch = dict(state_dict["epoch"])
