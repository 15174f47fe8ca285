"""Plain `nn.Module`s that several models share.

Shapes: `B` batch, `T` time, `D` width, `C H W` image, `K` classes, `S` source or key positions, `V` vocabulary.
A mask is True where attention may look.
"""

from zoo.layers.attention import AdditiveAttention, CrossAttention, DotProductAttention, MultiHeadAttention
from zoo.layers.blocks import ACTIVATIONS, Network, SupervisedNetwork, dense_layers
from zoo.layers.cells import GRUCell, LSTMCell, RNNCell
from zoo.layers.decoding import Decoding, decode
from zoo.layers.dense import Dense
from zoo.layers.dropout import Dropout
from zoo.layers.embedding import LearnedPositions, SinusoidalPositions, TokenEmbedding
from zoo.layers.init import initialize
from zoo.layers.normalization import FrozenBatchNorm, GhostBatchNorm, LocalResponseNorm
from zoo.layers.pooling import POOLINGS, AvgPool
from zoo.layers.spatial_transformer import SpatialTransformer
from zoo.layers.transformer import TransformerBlock

__all__ = [
    "ACTIVATIONS",
    "POOLINGS",
    "AdditiveAttention",
    "AvgPool",
    "CrossAttention",
    "Decoding",
    "Dense",
    "DotProductAttention",
    "Dropout",
    "FrozenBatchNorm",
    "GRUCell",
    "GhostBatchNorm",
    "LSTMCell",
    "LearnedPositions",
    "LocalResponseNorm",
    "MultiHeadAttention",
    "Network",
    "RNNCell",
    "SinusoidalPositions",
    "SpatialTransformer",
    "SupervisedNetwork",
    "TokenEmbedding",
    "TransformerBlock",
    "decode",
    "dense_layers",
    "initialize",
]
