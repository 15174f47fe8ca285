"""Plain `nn.Module`s that several models share.

Shapes: `B` batch, `T` time, `D` width, `C H W` image, `K` classes.
"""

from zoo.layers.attention import MultiHeadAttention
from zoo.layers.blocks import ACTIVATIONS, Network, SupervisedNetwork, dense_layers
from zoo.layers.dense import Dense
from zoo.layers.init import initialize
from zoo.layers.normalization import FrozenBatchNorm, GhostBatchNorm, LocalResponseNorm
from zoo.layers.pooling import POOLINGS, AvgPool
from zoo.layers.spatial_transformer import SpatialTransformer
from zoo.layers.transformer import TransformerBlock

__all__ = [
    "ACTIVATIONS",
    "POOLINGS",
    "AvgPool",
    "Dense",
    "FrozenBatchNorm",
    "GhostBatchNorm",
    "LocalResponseNorm",
    "MultiHeadAttention",
    "Network",
    "SpatialTransformer",
    "SupervisedNetwork",
    "TransformerBlock",
    "dense_layers",
    "initialize",
]
