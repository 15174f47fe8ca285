"""Optimizers and learning-rate schedules by name."""

from zoo.optim.optimizers import OPTIMIZERS, make_optimizer, parameter_groups
from zoo.optim.schedules import SCHEDULES, Horizon, Schedule, Warmup

__all__ = ["OPTIMIZERS", "SCHEDULES", "Horizon", "Schedule", "Warmup", "make_optimizer", "parameter_groups"]
