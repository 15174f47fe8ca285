"""A graph as files give it, and as a network takes it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor


@dataclass(eq=False)
class Graph:
    """N nodes with their features, and E edges."""

    names: list[str] = field(repr=False)
    columns: list[str] = field(repr=False)
    features: Any = field(repr=False)  # (N, columns), a numpy array or a scipy sparse one
    edges: np.ndarray = field(repr=False)  # (2, E): from, to
    labels: list[str] = field(repr=False)  # empty where a node has none
    splits: dict[str, np.ndarray] = field(default_factory=dict, repr=False)  # their nodes, if the files name any


class Nodes(NamedTuple):
    """A batch: some nodes, with the whole graph that they are in."""

    nodes: Tensor  # (B,)
    y: Tensor  # (B,)
    features: Tensor  # (N, D), dense or sparse COO
    edges: Tensor  # (2, E)
