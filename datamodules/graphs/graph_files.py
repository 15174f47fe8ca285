"""The user's own graph."""

from dataclasses import replace
from typing import Any

import numpy as np

from datamodules.errors import require
from datamodules.graphs.base import GraphDataModule
from datamodules.graphs.codec import GraphCodec
from datamodules.graphs.csv_files import read_tables
from datamodules.graphs.graph import Graph
from datamodules.labels import classes_of, numbers_of
from datamodules.splits import divide_groups
from datamodules.user_files import UserFiles

SPARSE = 0.1  # features that are all 0 or 1, and 1 no more often than this, are a bag of words


class GraphFiles(UserFiles, GraphDataModule):
    """Your graph: a folder with nodes.csv (id, label and numeric features) and edges.csv (source, target).

    Args:
        path: The folder. A node may have no label. A column `split` may say train, val or test for each.
        target: The name of the column of labels.
        directed: A target reads its sources, and not the other way.
        val_size: Without a split column: the labelled nodes, or their share, held out for validation.
        test_size: Those held out for testing.
        encoding: The files' encoding.
    """

    def __init__(
        self,
        path: str | None = None,
        target: str = "label",
        directed: bool = False,
        val_size: int | float = 0.1,
        test_size: int | float = 0.1,
        encoding: str = "utf-8",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.set_paths(path, None, None)
        self.target, self.directed, self.encoding = target, directed, encoding
        self.held_out = self.shares(val_size, test_size)

    def read(self) -> Graph:
        graph = read_tables(self.path_of("train"), self.target, self.encoding)
        require(not (graph.splits and self.fold), "This graph has a split column, so it cannot be cut into folds.")
        if not graph.splits:
            nodes, labels = [node for node, label in enumerate(graph.labels) if label], list(filter(None, graph.labels))
            splits = divide_groups(
                nodes, graph.names.__getitem__, numbers_of(labels, classes_of(labels)), self.held_out
            )
            graph.splits = {split: np.array(each, np.int64) for split, each in splits.items()}
        require(len(graph.splits["train"]), "No node is in the train split.\nCheck the split column.")
        return graph

    def fit_codec(self) -> GraphCodec:
        codec = replace(super().fit_codec(), directed=self.directed)
        features = np.ma.masked_invalid(self.graph.features[self.nodes("train")])
        if ((features == 0) | (features == 1)).all() and features.mean() <= SPARSE:
            return codec
        mean, std = features.mean(0).filled(0), features.std(0).filled(0)
        return replace(codec, mean=tuple(mean.tolist()), std=tuple(np.where(std > 1e-12, std, 1).tolist()))
