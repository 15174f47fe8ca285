"""Attention along a graph's edges, in memory that grows with their number.

`edges` is `(2, E)`: each column names the node that is read, then the node that reads it.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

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

    def _scorer(self, projected: Tensor) -> Callable[[Tensor, Tensor], Tensor]:
        """From the sources and targets of any edges to their `(E, heads)` scores."""
        if self.additive:
            read, reading = (projected * self.score).sum(3).unbind(1)
            return lambda j, i: F.leaky_relu(read.index_select(0, j) + reading.index_select(0, i), 0.2)
        k, q = projected[:, 1], projected[:, 2] / self.width**0.5
        return lambda j, i: (q.index_select(0, i) * k.index_select(0, j)).sum(2)

    def weights(self, x: Tensor, edges: Tensor) -> Tensor:
        """`(E, heads)`: a softmax over the edges by which one node reads."""
        return _softmax(self._scorer(self._project(x))(*edges), edges[1], x.shape[0])

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        projected, nodes = self._project(x), x.shape[0]
        values, score = self.dropout(projected[:, 0]), self._scorer(projected)

        def mix(edges: Tensor, first: int = 0, count: int = nodes) -> Tensor:
            """The outputs of so many nodes from the first, given all edges by which they read."""
            source, target = edges
            weights = self.dropout(_softmax(score(source, target), places := target - first, count))
            messages = (values.index_select(0, source) * weights[:, :, None]).flatten(1)
            sums = messages.new_zeros(count, messages.shape[1])
            return sums.scatter_add_(0, places[:, None].expand_as(messages), messages)

        if torch.compiler.is_exporting() or edges.shape[1] <= max(nodes, EDGES_AT_ONCE):
            return mix(edges) + self.bias
        # A large graph's numbers for each edge are recomputed, not kept.
        return torch.cat([checkpoint(mix, *part, use_reentrant=False) for part in _parts(edges, nodes)]) + self.bias


def _softmax(scores: Tensor, target: Tensor, nodes: int) -> Tensor:
    """Over the `(E, heads)` scores that have the same target."""
    zeros = scores.new_zeros(nodes, scores.shape[1])
    highest = zeros.scatter_reduce(0, target[:, None].expand_as(scores), scores.detach(), "amax", include_self=False)
    odds = (scores - highest.index_select(0, target)).exp()
    return odds / zeros.index_add(0, target, odds).index_select(0, target)


def _parts(edges: Tensor, nodes: int) -> Iterator[tuple[Tensor, int, int]]:
    """Stretches of nodes that read by about equally many edges: those edges, the first node, and the count."""
    edges = edges[:, edges[1].argsort(stable=True)]
    firsts = sorted({0, *edges[1, :: max(nodes, EDGES_AT_ONCE)].tolist(), nodes})
    starts = torch.searchsorted(edges[1], edges.new_tensor(firsts)).tolist()
    for (first, after), (start, end) in zip(pairwise(firsts), pairwise(starts), strict=True):
        yield edges[:, start:end], first, after - first
