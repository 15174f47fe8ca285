"""What the DataModules of labelled sequences share: classes, and padded batches of similar length."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from lightning.pytorch.trainer.states import TrainerFn
from torch import Tensor

from datamodules.base import DataModule, Gather, Split
from datamodules.batches import Batches, ByLength, Key
from datamodules.errors import require
from datamodules.labels import classes_of, numbers_of
from datamodules.sequences.codec import LabelCodec
from datamodules.sequences.padded import Labelled, Sequences
from datamodules.splits import Size, divide_groups

Example = tuple[Any, Any]  # a raw input and its label; in tagging, words and their tags
LabelCodecT = TypeVar("LabelCodecT", bound=LabelCodec)


class SequenceDataModule(DataModule[LabelCodecT]):
    """Labelled sequences. A subclass `read`s each split and fits a codec.

    Args:
        batch_size: Sequences per training batch and process.
        max_length: The most tokens or vectors in a sequence. A pretrained model may lower it.
        train_size: Train on only this many samples, or this share, with the classes in proportion.
    """

    def __init__(
        self, batch_size: int = 32, max_length: int = 512, train_size: int | float | None = None, **kwargs: Any
    ) -> None:
        super().__init__(batch_size=batch_size, **kwargs)
        require(max_length >= 1, f"max_length must be at least 1, not {max_length}.")
        self.max_length, self.train_size = max_length, train_size
        self.dropped = 0  # rows that lack an input or a label, in the files read so far
        self._examples: dict[Split, list[Example]] = {}
        self._encoded: dict[Split, tuple[LabelCodecT, Sequences]] = {}

    def read(self, split: Split) -> list[Example]:
        """A split's examples."""
        raise NotImplementedError

    def examples(self, split: Split) -> list[Example]:
        """What `read` gives, read once and held to `train_size`."""
        if split not in self._examples:
            examples = self.read(split)
            if split == "train" and self.train_size is not None:
                examples = self.divide(examples, {}, self.train_size)["train"]
            self._examples[split] = examples
        return self._examples[split]

    def divide(
        self, examples: Sequence[Example], held_out: dict[str, Size], train_size: int | float | None = None
    ) -> dict[str, list[Example]]:
        """Splits with the classes in proportion. Examples with the same input stay together."""
        return divide_groups(examples, self.group, self.strata(examples), held_out, train_size)

    def group(self, example: Example) -> str:
        """What examples that must share a split have in common."""
        return str(example[0])

    def strata(self, examples: Sequence[Example]) -> Tensor | None:
        """A number for each example's class."""
        return numbers_of(labels := self.labels(examples), classes_of(labels))

    def labels(self, examples: Iterable[Example]) -> list[str]:
        """The labels of some examples, in order."""
        return [label for _, label in examples]

    def fit_classes(self) -> tuple[str, ...]:
        """Those of the training data."""
        return classes_of(self.labels(self.read("train")))

    def encode(self, split: Split) -> Sequences:
        """A split's inputs by the codec in use."""
        return self.codec.encode(given for given, _ in self.examples(split))

    def sequences(self, split: Split) -> Sequences:
        """What `encode` gives, made once for each codec."""
        if split not in self._encoded or self._encoded[split][0] is not self.codec:
            self._encoded[split] = self.codec, self.encode(split)
        return self._encoded[split][1]

    def targets(self, split: Split) -> Tensor:
        """The numbers of a split's labels."""
        return numbers_of(self.labels(self.examples(split)), self.codec.classes)

    def class_counts(self) -> Tensor:
        """Training labels per class."""
        return self.targets("train").bincount(minlength=len(self.codec.classes))

    def size(self, split: Split) -> int:
        return len(self.sequences(split).lengths) if self.examples(split) else 0

    def fingerprint(self, split: Split) -> str:
        return hashlib.sha256(repr(self.examples(split)).encode()).hexdigest()[:16]

    @property
    def eval_batch_size(self) -> int:
        return 4 * self.batch_size  # models take them a quarter at a time

    def gatherer(self, split: Split) -> Gather:
        texts = [] if split == "train" else [str(given) for given, _ in self.examples(split)]
        return partial(_gather, self.sequences(split), self.targets(split), texts)

    def loader(self, split: Split) -> Callable[..., Batches]:
        return partial(ByLength, lengths=self.sequences(split).lengths)

    def summary(self) -> dict[str, Any]:
        counts = {"train": len(self.examples("train")), "val": len(self.examples("val"))}
        counts |= {"cut": self.sequences("train").cut, "dropped": self.dropped}
        return {f"data/{name}": count for name, count in counts.items()}

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if stage == TrainerFn.FITTING:
            train, val, classes = len(self.examples("train")), len(self.examples("val")), self.codec.classes
            self.say(
                f"{train:,} training and {val:,} validation samples in {len(classes)} classes: "
                f"{', '.join(classes[:20])}{', ...' * (len(classes) > 20)}."
                + f" {self.dropped:,} incomplete rows were dropped."
                * bool(self.dropped)
            )

    def _batches(self, split: Split, batch_size: int, seed: int | None = None) -> Batches:
        if cut := self.sequences(split).cut:
            self.say(f"{cut:,} of the {split} split's samples were cut to a length of {self.codec.max_length}.")
        return super()._batches(split, batch_size, seed)


def _gather(sequences: Sequences, targets: Tensor, texts: list[str], indices: Tensor, key: Key | None) -> Labelled:
    return Labelled(sequences[indices], targets[indices], [texts[i] for i in indices.tolist()] if texts else ())
