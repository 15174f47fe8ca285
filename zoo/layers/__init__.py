"""Plain `nn.Module`s that several models share. Shapes: `B` batch, `D` width, `C H W` image, `K` classes."""

from zoo.layers.blocks import ACTIVATIONS, POOLINGS, Network, dense_layers
from zoo.layers.dense import Dense
from zoo.layers.init import initialize

__all__ = ["ACTIVATIONS", "POOLINGS", "Dense", "Network", "dense_layers", "initialize"]
