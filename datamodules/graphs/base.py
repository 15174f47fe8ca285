"""One graph, whose labelled nodes are the samples."""

import hashlib
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import torch
from lightning.pytorch.trainer.states import TrainerFn
from torch import Tensor

from datamodules.base import DataModule, Gather, Split
from datamodules.batches import Key
from datamodules.codec import Codec
from datamodules.graphs.codec import GraphCodec
from datamodules.graphs.graph import Graph, Nodes
from datamodules.labels import classes_of, numbers_of

ALL = 2**30


class GraphDataModule(DataModule[GraphCodec]):
    """A subclass `read`s the graph. Every batch holds all nodes' features and all edges, but only its split's labels.

    Args:
        batch_size: Labelled nodes per training batch and process. By default all.
    """

    codec_type: ClassVar[type[Codec]] = GraphCodec

    def __init__(self, batch_size: int | None = None, **kwargs: Any) -> None:
        super().__init__(batch_size=ALL if batch_size is None else batch_size, **kwargs)
        self._encoded: tuple[GraphCodec, Tensor, Tensor] | None = None

    def read(self) -> Graph:
        """The graph, with its `splits`."""
        raise NotImplementedError

    @cached_property
    def graph(self) -> Graph:
        """What `read` gives, read once."""
        return self.read()

    def nodes(self, split: Split) -> list[int]:
        """A split's nodes that have a label."""
        return [node for node in self.graph.splits[split].tolist() if self.graph.labels[node]]

    def labels(self, split: Split) -> list[str]:
        """Their labels."""
        return [self.graph.labels[node] for node in self.nodes(split)]

    def fit_codec(self) -> GraphCodec:
        return GraphCodec(classes_of(self.labels("train")), tuple(self.graph.columns))

    def encoded(self) -> tuple[Tensor, Tensor]:
        """The features and edges by the codec in use."""
        if self._encoded is None or self._encoded[0] is not self.codec:
            self._encoded = self.codec, *self.codec.encode(self.graph)
        return self._encoded[1:]

    def class_counts(self) -> Tensor:
        """Training nodes per class."""
        return numbers_of(self.labels("train"), self.codec.classes).bincount(minlength=len(self.codec.classes))

    def size(self, split: Split) -> int:
        return len(self.nodes(split))

    @cached_property
    def _fingerprints(self) -> dict[str, str]:
        features, whole = self.graph.features, hashlib.sha256(self.graph.edges.tobytes())
        for part in [features] if isinstance(features, np.ndarray) else [features.data, features.indices]:
            whole.update(np.ascontiguousarray(part).data)
        splits: list[Split] = ["train", "val", "test"]
        content = {split: repr((whole.digest(), self.nodes(split), self.labels(split))) for split in splits}
        return {split: hashlib.sha256(text.encode()).hexdigest()[:16] for split, text in content.items()}

    def fingerprint(self, split: Split) -> str:
        return self._fingerprints[split]

    @property
    def eval_batch_size(self) -> int:
        return ALL

    def gatherer(self, split: Split) -> Gather:
        device = self.running_trainer.strategy.root_device if self.running_trainer else None
        labelled = torch.tensor(self.nodes(split)), numbers_of(self.labels(split), self.codec.classes)
        return partial(_gather, Nodes(*labelled, *(each.to(device) for each in self.encoded())))

    def summary(self) -> dict[str, Any]:
        counts = {"train": self.size("train"), "val": self.size("val"), "nodes": len(self.graph.names)}
        return {f"data/{name}": count for name, count in (counts | {"edges": self.encoded()[1].shape[1]}).items()}

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if stage == TrainerFn.FITTING:
            codec, treatment = self.codec, "standardised" if self.codec.mean else "a bag of words"
            self.say(
                f"{len(self.graph.names):,} nodes with {len(codec.columns):,} features ({treatment}). "
                f"{self.size('train'):,} train and {self.size('val'):,} validate, in {len(codec.classes)} classes."
            )


def _gather(split: Nodes, indices: Tensor, key: Key | None) -> Nodes:
    return split._replace(nodes=split.nodes[indices], y=split.y[indices])
