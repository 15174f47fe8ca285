"""Optimizers and learning-rate schedules by name."""

from zoo.optim.adaptive import Akiba, MeanAdagrad
from zoo.optim.layerwise import LAMB, LARS
from zoo.optim.muon import Muon
from zoo.optim.optimizers import OPTIMIZERS, make_optimizer, parameter_groups
from zoo.optim.schedules import SCHEDULES, Horizon, Schedule, Warmup

__all__ = [
    "LAMB",
    "LARS",
    "OPTIMIZERS",
    "SCHEDULES",
    "Akiba",
    "Horizon",
    "MeanAdagrad",
    "Muon",
    "Schedule",
    "Warmup",
    "make_optimizer",
    "parameter_groups",
]
