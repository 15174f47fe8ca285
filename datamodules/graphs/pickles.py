"""Planetoid's files: Python 2 pickles, read without running anything that they name."""

import pickle
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.download import corrupt
from datamodules.errors import UserError
from datamodules.graphs.graph import Graph

PARTS = ("allx", "ally", "tx", "ty", "y", "graph", "test.index")
VALIDATION = 500  # nodes, after the training ones
INERT = {"_reconstruct", "ndarray", "dtype", "csr_matrix", "_reconstructor", "object", "list"}


class _Record:
    """Stands in for a class or function that a pickle names, and only keeps what it is given."""

    args: tuple[Any, ...]
    state: Any

    def __init__(self, *args: Any) -> None:
        self.args = args

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name == "defaultdict":
            return lambda *_: defaultdict(list)
        if name in INERT:
            return _Record
        raise pickle.UnpicklingError(f"it names {module}.{name}, and only arrays are read")


def _array(record: _Record) -> Any:
    from scipy.sparse import csr_array

    if isinstance(state := record.state, dict):
        matrix = csr_array(tuple(_array(state[name]) for name in ("data", "indices", "indptr")), state["_shape"])
        matrix.check_format()
        return matrix
    _, shape, kind, by_columns, content = state
    dtype = np.dtype(kind.args[0]).newbyteorder(kind.state[1])
    content = content.encode("latin1") if isinstance(content, str) else content
    return np.frombuffer(content, dtype).reshape(shape, order="F" if by_columns else "C").astype(dtype.name)


def _load(path: Path) -> Any:
    try:
        if path.suffix == ".index":
            return np.array(path.read_text().split(), np.int64)
        with path.open("rb") as file:
            content = _Reader(file, encoding="latin1").load()
        return content if isinstance(content, dict) else _array(content)
    except (pickle.UnpicklingError, OSError, EOFError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise corrupt(path, str(error) or "it ends early") from None


def read_planetoid(folder: Path, name: str) -> Graph:
    """The graph with its standard split. The test nodes come shuffled, and Citeseer's leave empty nodes between."""
    from scipy.sparse import coo_array, vstack

    allx, ally, tx, ty, y, neighbours, test = (_load(folder / f"ind.{name}.{part}") for part in PARTS)
    try:
        given, places = vstack([allx, tx]).tocoo(), np.concatenate([np.arange(allx.shape[0]), test])
        size, answers = int(places.max()) + 1, np.concatenate([ally, ty])
        features = coo_array((given.data, (places[given.row], given.col)), (size, given.shape[1])).tocsr()
        labels = np.full(size, "", object)
        labels[places] = np.where(answers.any(1), answers.argmax(1).astype(str), "")
        edges = np.array([(node, other) for node, others in neighbours.items() for other in others], np.int64).T
        np.empty(size)[edges]  # every edge joins two nodes
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise UserError(f"The files of {name} in {folder} do not fit together: {error}.") from None
    val = np.arange(len(y), min(len(y) + VALIDATION, len(ally)))
    splits = {"train": np.arange(len(y)), "val": val, "test": np.sort(test)}
    names, columns = ([str(i) for i in range(count)] for count in features.shape)
    return Graph(names, columns, features, edges, labels.tolist(), splits)
