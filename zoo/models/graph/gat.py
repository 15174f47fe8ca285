"""The graph attention network: each node takes a weighted mean of its neighbours, and learns the weights.

Veličković et al. 2018, arxiv.org/abs/1710.10903. The defaults are the paper's for Cora, but all heads share one dropout
of the input.
"""

from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.errors import require
from zoo.layers import GraphAttention, with_self_loops
from zoo.tasks import NodeClassifier


class GraphNetwork(nn.Module):
    """Layers of several heads with ELU, then one head that gives the logits."""

    def __init__(self, layers: list[GraphAttention], head: GraphAttention) -> None:
        super().__init__()
        self.layers, self.head = nn.ModuleList(layers), head

    def _through_layers(self, x: Tensor, edges: Tensor) -> Tensor:
        for layer in self.layers:
            x = F.elu(layer(x, edges))
        return x

    def embed(self, x: Tensor, edges: Tensor) -> Tensor:
        """`(N, heads * width)`: what the last layer reads."""
        return self._through_layers(x, with_self_loops(edges, x.shape[0]))

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        edges = with_self_loops(edges, x.shape[0])
        return self.head(self._through_layers(x, edges), edges)  # (N, K)


class GAT(NodeClassifier):
    """A graph attention network that labels nodes.

    Args:
        width: Of each head.
        heads: In each layer but the last.
        layers: How many edges away a node sees.
        dropout: The share of each layer's inputs, values and attention weights that is dropped in training.
        score: additive, as in the paper; or dot, a Transformer's attention held to the edges.
    """

    lr_factor = 5 / 3

    def __init__(
        self,
        width: int = 8,
        heads: int = 8,
        layers: int = 2,
        dropout: float = 0.6,
        score: str = "additive",
        optimizer: str = "adam",
        weight_decay: float = 5e-4,
        schedule: str = "constant",
        warmup: int | str = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(optimizer=optimizer, weight_decay=weight_decay, schedule=schedule, warmup=warmup, **kwargs)
        require(min(width, heads, layers - 1) >= 1, "width and heads must be at least 1, and layers at least 2.")
        inputs = [self.features, *[heads * width] * (layers - 2)]
        self.net = GraphNetwork(
            [GraphAttention(each, width, heads, dropout, score) for each in inputs],
            GraphAttention(heads * width, self.num_classes, 1, dropout, score),
        )
