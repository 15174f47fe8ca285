"""Learning-rate schedules in closed form: the rate at update `t` is `lr * warmup(t) * decay(t)`."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import lightning as L
from lightning.pytorch.callbacks import Timer

from datamodules.errors import UserError, choose, require


def _half_cosine(start: float, end: float, p: float) -> float:
    return end + (start - end) * (1 + math.cos(math.pi * p)) / 2


# Factors on the rate, from the share `p` of training that is done.
DECAYS: dict[str, Callable[[float], float]] = {
    "step": lambda p: 1.0 if p < 0.5 else 0.1 if p < 0.75 else 0.01,
    "step-imagenet": lambda p: 0.1 ** sum(90 * p >= epoch for epoch in (30, 60, 80)),
    "linear": lambda p: 1 - p,
    "cosine": lambda p: _half_cosine(1, 0, p),
    "one-cycle": lambda p: _half_cosine(0.04, 1, p / 0.3) if p < 0.3 else _half_cosine(1, 4e-6, (p - 0.3) / 0.7),
}
SCHEDULES = ("constant", *DECAYS, "inverse-sqrt")

# Factors on the rate, from the share `p` of the warm-up that is done with this update.
RAMPS: dict[str, Callable[[float], float]] = {
    "linear": lambda p: p,
    "constant": lambda p: 0.1,
    "exponential": lambda p: 0.01 ** (1 - p),
}


@dataclass(frozen=True)
class Horizon:
    """How long training lasts: a number of updates or, where only time limits it, whatever `elapsed` says."""

    updates_per_epoch: float = math.inf
    updates: float = math.inf
    elapsed: Callable[[], float] | None = None

    @classmethod
    def of(cls, trainer: L.Trainer) -> "Horizon":
        """The horizon of a Trainer that is fitting."""
        trainer.fit_loop.setup_data()
        batches, updates = trainer.num_training_batches, trainer.estimated_stepping_batches
        per_epoch = math.ceil(batches / trainer.accumulate_grad_batches) if math.isfinite(batches) else math.inf
        if 0 <= updates < math.inf:
            return cls(per_epoch, max(1, updates))
        for timer in trainer.callbacks:  # type: ignore[attr-defined]
            if isinstance(timer, Timer) and (remaining := timer.time_remaining()) is not None:
                seconds = remaining + timer.time_elapsed()
                return cls(per_epoch, elapsed=lambda: trainer.strategy.broadcast(timer.time_elapsed() / seconds))  # noqa: B023
        return cls(per_epoch)

    def progress(self, step: int) -> float:
        """The share of training that is done before an update."""
        if self.elapsed is not None:
            return min(1.0, self.elapsed())
        require(
            math.isfinite(self.updates),
            "The schedule needs to know how long training lasts.\n"
            "Set max_epochs, max_steps or max_time, or use a constant schedule and a warm-up in steps.",
        )
        return min(1.0, step / self.updates)


@dataclass(frozen=True)
class Warmup:
    """A warm-up of `amount` updates (unit ""), epochs ("ep") or percent of training ("%")."""

    amount: float = 0
    unit: str = ""
    shape: str = "linear"

    @classmethod
    def parse(cls, length: int | str, shape: str = "linear") -> "Warmup":
        """Read `200`, `2ep` or `5%`."""
        choose("warm-up shape", shape, RAMPS)
        match = re.fullmatch(r"(\d+)()|(\d*\.?\d+) *(ep|%)", str(length).strip().lower())
        if match is None or (match[4] == "%" and float(match[3]) > 100):
            raise UserError(f"A warm-up is a number of steps (200), of epochs (2ep) or a share (5%), not {length!r}.")
        return cls(float(match[1] or match[3]), match[4] or "", shape)

    def steps(self, horizon: Horizon) -> int:
        """The length in updates."""
        per_unit = {"": 1, "ep": horizon.updates_per_epoch, "%": horizon.updates / 100}[self.unit] if self.amount else 0
        require(
            math.isfinite(per_unit),
            f"A warm-up of {self.amount:g}{self.unit} has no length here, since the number of updates is unknown.\n"
            "Give it in steps, or set max_epochs or max_steps.",
        )
        return max(1, round(self.amount * per_unit)) if self.amount else 0

    def factor(self, step: int, horizon: Horizon) -> float:
        """The factor on the rate of update `step`, counted from 0."""
        done = self.share_done(step, horizon)
        return 1.0 if done is None else RAMPS[self.shape](done)

    def share_done(self, step: int, horizon: Horizon) -> float | None:
        """How much of the warm-up is done with update `step`, or None if it is over."""
        if self.amount and self.unit == "%" and horizon.elapsed is not None:
            done = horizon.progress(step) * 100 / self.amount
            return done if done < 1 else None
        steps = self.steps(horizon)
        return (step + 1) / steps if step < steps else None


@dataclass(frozen=True)
class Schedule:
    """A decay by name, and the warm-up that multiplies it."""

    name: str
    warmup: Warmup = Warmup()

    def __post_init__(self) -> None:
        choose("schedule", self.name, dict.fromkeys(SCHEDULES))

    def decay(self, step: int, horizon: Horizon) -> float:
        """The factor on the rate of update `step`, apart from the warm-up."""
        if self.name == "constant":
            return 1.0
        if self.name == "inverse-sqrt":  # Vaswani et al. 2017: the fall begins where the warm-up ends
            return min(1.0, math.sqrt(max(1, self.warmup.steps(horizon)) / (step + 1)))
        return DECAYS[self.name](horizon.progress(step))
