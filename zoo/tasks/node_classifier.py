"""Classification of a graph's nodes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from datamodules import GraphCodec
from datamodules.errors import require
from datamodules.graphs.graph import Nodes
from zoo.tasks.classifier import Classifier
from zoo.tasks.scored import chunks_of

NODES_SHOWN, COMPONENTS = 500, 10


class NodeClassifier(Classifier):
    """Trains `self.net`, which maps `(N, D)` features and `(2, E)` edges to logits, by way of `net.embed`.

    Args:
        features: Of each node. Taken from the data if not given.
    """

    net: Any
    codec_type = GraphCodec
    default_epochs = 300  # each is one update
    default_sizes: ClassVar[dict[str, int]] = {"num_classes": 7, "features": 1433}

    def __init__(self, features: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.features = self._size("features", features)
        self._example: Nodes | None = None

    def step(self, batch: Any) -> tuple[int, dict[str, Tensor]]:
        return len(batch.y), self.scores(self(batch.features, batch.edges)[batch.nodes], batch.y)

    def infer(self, x: Any) -> Tensor:
        require(not (self._tta or self._partners), "Classifiers of nodes cannot be averaged.")
        return self(x.features, x.edges)[x.nodes].float()

    def evaluation_step(self, batch: Any) -> None:
        logits, self._example = self.infer(batch), batch
        self.evaluate(batch, batch.y, logits)
        names = self._data.graph.names if hasattr(self._data, "graph") else range(len(batch.features))  # type: ignore[union-attr]
        self.mistakes.add(batch.y, logits, lambda row: f"node {names[batch.nodes[row]]}")

    def findings(self) -> dict[str, Any]:
        if self._example is None:
            return super().findings()
        nodes, y, features, edges = (each.to(self.device) for each in self._example)
        shown = slice(None, None, -(-len(y) // NODES_SHOWN))
        with self.evaluating():
            points = self.net.embed(features, edges)[nodes[shown]].double().cpu()
        directions, spreads, _ = torch.linalg.svd(points - points.mean(0), full_matrices=False)
        points = (directions * spreads / spreads[0].clamp(min=1e-12))[:, :COMPONENTS].mul(1e4).int()
        embeddings = {"points": points.tolist(), "labels": y[shown].tolist(), "classes": list(self.classes)}
        return super().findings() | self.wrong_texts() | {"embeddings": embeddings}

    def predict_step(self, batch: Any) -> Tensor:
        return self.infer(batch).argmax(1)

    def _labelled(self, inputs: Iterable[Any]) -> Iterator[tuple[list[str], Tensor]]:
        codec = self.fitted_codec
        for (given,) in chunks_of(inputs, 1):
            graph = codec.read(given)
            every = torch.arange(len(graph.names))
            with self.evaluating():
                logits = self.infer(Nodes(every, every, *(each.to(self.device) for each in codec.encode(graph))))
            yield graph.names, logits.softmax(1).cpu()

    def _probabilities(self, inputs: Iterable[Any]) -> Iterator[Tensor]:
        return (chances for _, chances in self._labelled(inputs))

    def predict(self, inputs: Iterable[Any], probabilities: bool = False) -> list[Any]:
        """A dict from nodes' ids to classes for each graph, which is a folder or a DataModule's `graph`."""
        return [
            dict(zip(names, self.answers(chances, probabilities), strict=True))
            for names, chances in self._labelled(inputs)
        ]

    def table(self, names: Sequence[str], answers: Sequence[Any]) -> Iterator[dict[str, Any]]:
        return ({"id": node, "prediction": label} for labels in answers for node, label in labels.items())
