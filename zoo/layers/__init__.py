"""Plain `nn.Module`s that several models share. Shapes: `B` batch, `D` width, `C H W` image, `K` classes."""

from zoo.layers.blocks import ACTIVATIONS, Network, dense_layers
from zoo.layers.dense import Dense
from zoo.layers.init import initialize
from zoo.layers.normalization import FrozenBatchNorm, GhostBatchNorm
from zoo.layers.pooling import POOLINGS, AvgPool

__all__ = [
    "ACTIVATIONS",
    "POOLINGS",
    "AvgPool",
    "Dense",
    "FrozenBatchNorm",
    "GhostBatchNorm",
    "Network",
    "dense_layers",
    "initialize",
]
