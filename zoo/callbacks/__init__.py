"""Ablations and diagnostics, for the zoo's models and for any other LightningModule.

Each keeps its measurements in `history` and sends them to the Trainer's loggers. Measuring changes no weight, running
statistic or random stream.
"""

from zoo.callbacks.averaging import CheckpointAveraging
from zoo.callbacks.batch_size import BatchSizeAblation
from zoo.callbacks.batchnorm import BatchNormAblation
from zoo.callbacks.gradient_norm import GradientNorm
from zoo.callbacks.hessian import HessianSpectrum
from zoo.callbacks.landscape import LossLine, Sharpness
from zoo.callbacks.memory import Memory
from zoo.callbacks.spectrum import Spectrum, hessian_spectrum
from zoo.callbacks.swap import SWAP
from zoo.callbacks.warmup import WarmupAblation
from zoo.layers.batchnorm_edit import apply_batchnorm
from zoo.tasks.resume import ExactResume

__all__ = [
    "SWAP",
    "BatchNormAblation",
    "BatchSizeAblation",
    "CheckpointAveraging",
    "ExactResume",
    "GradientNorm",
    "HessianSpectrum",
    "LossLine",
    "Memory",
    "Sharpness",
    "Spectrum",
    "WarmupAblation",
    "apply_batchnorm",
    "hessian_spectrum",
]
