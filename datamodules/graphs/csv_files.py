"""A graph from a nodes.csv and an edges.csv."""

from pathlib import Path

import numpy as np

from datamodules.cells import numbers
from datamodules.errors import UserError, require
from datamodules.graphs.graph import Graph
from datamodules.labels import key
from datamodules.tables import column_key, read_table
from datamodules.user_files import file_in

SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
SPLITS |= dict.fromkeys(["val", "valid", "validation", "dev"], "val")


def read_tables(folder: Path, target: str, encoding: str = "utf-8", columns: list[str] | None = None) -> Graph:
    """For prediction, `columns` names the features, and no labels are needed."""
    import pandas as pd

    path, target = file_in(folder, "nodes.csv"), column_key(target)
    needed = ["id", target] if columns is None else ["id"]
    advice = "Each node needs an id, and --data.target names the column of labels."
    nodes = read_table(path, needed, encoding, [target, "split"], advice)
    names = pd.Index(nodes["id"])
    require(not (names == "").any(), f"A node in {path} has no id.")
    require(names.is_unique, f"{path} has the id {next(iter(names[names.duplicated()]), '')} twice.")
    if columns is None:
        columns = [name for name in nodes if name not in ("id", target, "split")]
    require(columns, f"{path} has no features.\nAdd columns of numbers beside id and {target}.")
    missing = [name for name in columns if name not in nodes]
    require(not missing, f"{path} lacks features that the model was trained on: {', '.join(missing[:8])}.")
    features = np.stack([numbers(nodes, name) for name in columns], 1)

    ends = read_table(edge_path := file_in(folder, "edges.csv"), ["source", "target"], encoding)[["source", "target"]]
    edges = np.stack([names.get_indexer(ends[end]) for end in ends])
    if (edges < 0).any():
        raise UserError(f"{edge_path} names the node {ends.to_numpy().T[edges < 0][0]!r}, which {path.name} lacks.")

    labels = [label if key(label) else "" for label in nodes.get(target, [""] * len(names))]
    splits = {}
    if "split" in nodes and target in needed:
        given = nodes["split"].str.casefold()
        unknown = sorted(set(given) - {*SPLITS, ""})
        require(not unknown, f"The split column of {path} holds {unknown[:3]}.\nWrite train, val, test or nothing.")
        splits = {split: np.flatnonzero(given.map(SPLITS) == split) for split in ("train", "val", "test")}
    return Graph(names.tolist(), columns, features, edges, labels, splits)
