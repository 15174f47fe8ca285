"""Plain `nn.Module`s that several models share.

Shapes: `B` batch, `T` time, `D` width, `C H W` image, `K` classes, `S` source or key positions, `V` vocabulary,
`N` nodes, `E` edges. A mask is True where attention may look.
"""

from zoo.layers.attention import AdditiveAttention, CrossAttention, MultiHeadAttention
from zoo.layers.bert import BertEncoder
from zoo.layers.blocks import ACTIVATIONS, Network, SupervisedNetwork, dense_layers
from zoo.layers.cells import GRUCell, LSTMCell, RNNCell
from zoo.layers.decoding import Decoding, decode
from zoo.layers.dense import Dense
from zoo.layers.dot_product import DotProductAttention, LinearAttention, TruncatedAttention
from zoo.layers.dropout import Dropout
from zoo.layers.embedding import TokenEmbedding
from zoo.layers.graph_attention import GraphAttention, with_self_loops
from zoo.layers.init import initialize
from zoo.layers.normalization import FrozenBatchNorm, GhostBatchNorm, LocalResponseNorm, WrittenOutBatchNorm
from zoo.layers.pooling import POOLINGS, AvgPool
from zoo.layers.positions import FloaterPositions, LearnedPositions, SinusoidalPositions
from zoo.layers.spatial_transformer import SpatialTransformer
from zoo.layers.spelling import SpellingCNN
from zoo.layers.transformer import TransformerBlock
from zoo.layers.winograd import Conv2d

__all__ = [
    "ACTIVATIONS",
    "POOLINGS",
    "AdditiveAttention",
    "AvgPool",
    "BertEncoder",
    "Conv2d",
    "CrossAttention",
    "Decoding",
    "Dense",
    "DotProductAttention",
    "Dropout",
    "FloaterPositions",
    "FrozenBatchNorm",
    "GRUCell",
    "GhostBatchNorm",
    "GraphAttention",
    "LSTMCell",
    "LearnedPositions",
    "LinearAttention",
    "LocalResponseNorm",
    "MultiHeadAttention",
    "Network",
    "RNNCell",
    "SinusoidalPositions",
    "SpatialTransformer",
    "SpellingCNN",
    "SupervisedNetwork",
    "TokenEmbedding",
    "TransformerBlock",
    "TruncatedAttention",
    "WrittenOutBatchNorm",
    "decode",
    "dense_layers",
    "initialize",
    "with_self_loops",
]
