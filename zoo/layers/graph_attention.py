"""Attention along a graph's edges, in memory that grows with their number.

`edges` is `(2, E)`: each column names the node that is read, then the node that reads it.
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from datamodules.errors import choose
from zoo.layers.dense import Dense
from zoo.layers.dropout import Dropout

EDGES_AT_ONCE = 2**17


def with_self_loops(edges: Tensor, nodes: int) -> Tensor:
    """The edges, with exactly one from each node to itself."""
    return torch.cat([edges[:, edges[0] != edges[1]], torch.arange(nodes, device=edges.device).expand(2, -1)], 1)


class GraphAttention(nn.Module):
    """From `(N, inputs)` features, dense or sparse COO, to `(N, heads * width)`. Give it edges `with_self_loops`.

    Args:
        inputs: Features of a node.
        width: Of each head.
        heads: Their number.
        dropout: The share of the inputs, of the values and of the attention weights that is dropped in training.
        score: additive, `LeakyReLU(a·[W x_i, W x_j])` as in GAT; or dot, `q_i·k_j / √d` as in a Transformer.
    """

    def __init__(self, inputs: int, width: int, heads: int = 1, dropout: float = 0.0, score: str = "additive") -> None:
        super().__init__()
        self.heads, self.width = heads, width
        self.additive = choose("score", score, {"additive": True, "dot": False})
        self.project = Dense(inputs, heads * width * (1 if self.additive else 3), bias=False)
        self.bias = nn.Parameter(torch.zeros(heads * width))
        self.dropout = Dropout(dropout)
        nn.init.uniform_(self.project.weight, -(bound := (6 / (inputs + width)) ** 0.5), bound)  # Xavier, by head
        if self.additive:
            self.score = nn.Parameter(torch.randn(2, heads, width) * (2 / (width + 1)) ** 0.5)

    def _project(self, x: Tensor) -> Tensor:
        """`(N, 1 or 3, heads, width)`: the values, then the keys and queries if they differ."""
        if x.is_sparse:  # a bag of words is mostly zeros, which need neither dropping nor multiplying
            rows, columns = x.indices()
            starts = torch.searchsorted(rows, torch.arange(len(x), device=x.device))
            table, counts = self.project.weight.T.contiguous(), self.dropout(x.values())
            projected = F.embedding_bag(columns, table, starts, mode="sum", per_sample_weights=counts.to(table.dtype))
        else:
            projected = self.project(self.dropout(x))
        return projected.to(self.bias.dtype).view(x.shape[0], -1, self.heads, self.width)

    def _weights(self, projected: Tensor, edges: Tensor) -> Tensor:
        source, target = edges
        if self.additive:
            read, reading = (projected * self.score).sum(3).unbind(1)
            scores = F.leaky_relu(read.index_select(0, source) + reading.index_select(0, target), 0.2)
        else:
            k, q = projected[:, 1], projected[:, 2] / self.width**0.5
            scores = torch.cat(_in_parts(lambda j, i: (q.index_select(0, i) * k.index_select(0, j)).sum(2), *edges))
        zeros = scores.new_zeros(projected.shape[0], self.heads)
        highest = zeros.scatter_reduce(
            0, target[:, None].expand_as(scores), scores.detach(), "amax", include_self=False
        )
        odds = (scores - highest.index_select(0, target)).exp()
        return odds / zeros.index_add(0, target, odds).index_select(0, target)

    def weights(self, x: Tensor, edges: Tensor) -> Tensor:
        """`(E, heads)`: a softmax over the edges by which one node reads."""
        return self._weights(self._project(x), edges)

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        projected = self._project(x)
        values, weights = self.dropout(projected[:, 0]), self.dropout(self._weights(projected, edges))

        def mix(source: Tensor, target: Tensor, weights: Tensor) -> Tensor:
            messages = (values.index_select(0, source) * weights[:, :, None]).flatten(1)
            return torch.zeros_like(values).flatten(1).scatter_add_(0, target[:, None].expand_as(messages), messages)

        return sum(_in_parts(mix, *edges, weights, size=x.shape[0]), self.bias)


def _in_parts(function: Callable[..., Tensor], *per_edge: Tensor, size: int = 0) -> list[Tensor]:
    """A function's results for stretches of the edges. A large graph's vectors per edge are recomputed, not kept."""
    if torch.compiler.is_exporting() or len(per_edge[0]) <= max(size, EDGES_AT_ONCE):
        return [function(*per_edge)]
    parts = zip(*(each.split(max(size, EDGES_AT_ONCE)) for each in per_edge), strict=True)
    return [checkpoint(function, *part, use_reentrant=False) for part in parts]
