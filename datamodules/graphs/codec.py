"""From a graph's files to a network's input, the same way in training and in prediction."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from datamodules.codec import Codec
from datamodules.errors import require
from datamodules.graphs.csv_files import read_tables
from datamodules.graphs.graph import Graph
from datamodules.graphs.pickles import read_planetoid


@dataclass(frozen=True)
class GraphCodec(Codec):
    """How a graph becomes input, and outputs become names.

    Args:
        classes: Their names.
        columns: The names of the features.
        mean: Of each feature. If there is none, features are bags of words: they stay sparse, and a node's sum to 1.
        std: Of each feature.
        directed: Whether an edge leads one way only.
    """

    kind: ClassVar[str] = "graph"
    classes: tuple[str, ...]
    columns: tuple[str, ...] = field(repr=False)
    mean: tuple[float, ...] = field(default=(), repr=False)
    std: tuple[float, ...] = field(default=(), repr=False)
    directed: bool = False

    def sizes(self) -> dict[str, Any]:
        return {"num_classes": len(self.classes), "features": len(self.columns)}

    def find_inputs(self, given: str) -> list[str]:
        return [given]

    def read(self, given: str | Path | Graph) -> Graph:
        """The graph in a folder of nodes.csv and edges.csv, or of Planetoid's files."""
        if isinstance(given, Graph):
            return given
        require((folder := Path(given).expanduser()).exists(), f"{given} does not exist.\nGive a graph's folder.")
        if pickles := sorted(folder.glob("ind.*.graph")):
            require(len(pickles) == 1, f"{given} holds {len(pickles)} graphs.\nGive a folder with one.")
            return read_planetoid(folder, pickles[0].name.split(".")[1])
        return read_tables(folder, "", columns=list(self.columns))

    def encode(self, graph: Graph) -> tuple[Tensor, Tensor]:
        """The `(N, D)` features, and the `(2, E)` edges: each once, in the order of the node that they lead to."""
        places = {name: place for place, name in enumerate(graph.columns)}
        require(places.keys() >= set(self.columns), "The graph lacks features that the model was trained on.")
        features, nodes = graph.features[:, [places[name] for name in self.columns]], len(graph.names)
        source, target = graph.edges if self.directed else np.concatenate([graph.edges, graph.edges[::-1]], 1)
        pairs = np.sort(target * nodes + source)  # np.unique hashes, which is many times slower
        edges = np.stack(np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], nodes)[::-1])
        return self._standardised(features) if self.mean else _shares(features), torch.from_numpy(edges)

    def _standardised(self, features: Any) -> Tensor:
        return torch.from_numpy(np.nan_to_num((features - np.array(self.mean)) / self.std)).float().contiguous()


def _shares(counts: Any) -> Tensor:
    from scipy.sparse import coo_array

    found = coo_array(counts)
    rows, values = torch.from_numpy(found.row).long(), torch.from_numpy(found.data).float().nan_to_num()
    totals = torch.zeros(found.shape[0]).index_add_(0, rows, values.abs()).clamp(min=1e-12)
    places = torch.stack([rows, torch.from_numpy(found.col).long()])
    return torch.sparse_coo_tensor(places, values / totals[rows], found.shape, check_invariants=True).coalesce()
