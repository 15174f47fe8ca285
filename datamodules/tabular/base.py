"""What the DataModules of tables share: splits, and a codec that is fitted on the training rows alone."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from lightning.pytorch.trainer.states import TrainerFn
from torch import Tensor

from datamodules.base import DataModule, Gather, Split
from datamodules.batches import Key
from datamodules.cells import as_numbers, distinct, numbers
from datamodules.codec import Codec
from datamodules.errors import require
from datamodules.labels import classes_of, key, numbers_of
from datamodules.splits import Size, divide, stratified_order
from datamodules.tables import column_key
from datamodules.tabular.codec import Rows, TableCodec, rows_at_once
from datamodules.tabular.columns import Column, Rules

if TYPE_CHECKING:
    import pandas as pd

UPDATES, SMALLEST_BATCH, LARGEST_BATCH = 40, 16, 4096  # an epoch's, by default
TOTAL = re.compile(r"(grand |sub)?totals?:?|summ?e?:?|gesamt|[合总總][计計]")


class TableDataModule(DataModule[TableCodec]):
    """Rows with a target. A subclass `read`s them. The model says whether the target is a number or a class.

    Args:
        batch_size: Rows per training batch and process. By default about a fortieth of them, from 16 to 4,096.
        val_size: The rows, or the share, held out for validation.
        test_size: Those held out for testing.
        train_size: Train on only this many rows, or this share.
        group: A column whose equal cells keep their rows in one split. Sizes then count groups. It is no feature.
        ignore: Columns to leave out.
        categorical: Columns to take as categories, whatever they hold.
        numeric: Columns to take as numbers, even if they look like row identifiers.
        standardise: Give each numeric feature a mean of 0 and a deviation of 1.
        log_skewed: First take log(1 + x) of features that are never negative and have a long tail.
        log_target: Fit the logarithm of a target that is a positive number. Answers are still in its own units.
    """

    codec_type: ClassVar[type[Codec]] = TableCodec
    target: str | None = "y"

    def __init__(
        self,
        batch_size: int | None = None,
        val_size: int | float = 0.1,
        test_size: int | float | None = 0.1,
        train_size: int | float | None = None,
        group: str | None = None,
        ignore: Sequence[str] = (),
        categorical: Sequence[str] = (),
        numeric: Sequence[str] = (),
        standardise: bool = True,
        log_skewed: bool = False,
        log_target: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(batch_size=1 if batch_size is None else batch_size, **kwargs)
        self._batch_size = batch_size
        self.val_size, self.test_size, self.train_size = val_size, test_size, train_size
        self.group, self.log_target = group and column_key(group), log_target
        named = ([each] if isinstance(each, str) else each for each in (ignore, categorical, numeric))
        self.rules = Rules(*([*map(column_key, each)] for each in named), standardise, log_skewed)  # type: ignore[call-arg, arg-type]
        self.treatments: dict[str, str] = {}  # of each column, in words
        self.dropped = 0  # rows of totals or without a target, in the files read so far
        self._forget()

    def _forget(self) -> None:
        self._frames: dict[Split, pd.DataFrame] = {}
        self._encoded: dict[Split, tuple[TableCodec, Rows, Tensor]] = {}
        self._fingerprints: dict[Split, str] = {}
        self.dropped = 0
        vars(self).pop("_divided", None)

    def read(self, part: Split) -> "pd.DataFrame":
        """The training rows, or those of a split that `has_own`, with columns named by `column_key`."""
        raise NotImplementedError

    def has_own(self, split: Split) -> bool:
        """Whether a split has rows of its own."""
        return False

    def splits_itself(self) -> bool:
        return not self.has_own("val")

    def held_out(self) -> dict[str, Size]:
        """The sizes of the splits that come out of the training rows."""
        return {"test": self.test_size or 0, "val": self.fold or self.val_size}

    @property
    def batch_size(self) -> int:
        """Rows per training batch and process."""
        usual = 1 << (self.size("train") // UPDATES).bit_length() if self._batch_size is None else 0
        return self._batch_size or min(max(usual, SMALLEST_BATCH), LARGEST_BATCH)

    @batch_size.setter
    def batch_size(self, size: int) -> None:
        self._batch_size = size

    @property
    def eval_batch_size(self) -> int:
        return rows_at_once(len(self.codec.features))

    # The target

    def dictate(self, fields: dict[str, Any]) -> None:
        if fields != self.dictated:
            self._forget()
        super().dictate(fields)

    def adopt(self, codec: TableCodec) -> None:
        self.dictate({"target": "class" if codec.classes else "number" if codec.target else None})
        super().adopt(codec)

    def take_over(self, trained: TableCodec) -> None:
        if isinstance(trained, TableCodec):
            self.adopt(trained)  # for its kind of target
        super().take_over(trained)

    @property
    def kind(self) -> str | None:
        """Of the target: number, class, or None where the model needs none."""
        if "target" in self.dictated or not self.target:
            require(self.target or not self.dictated.get("target"), "No target was named.\nGive --data.target COLUMN.")
            return self.dictated.get("target")
        return self._own_kind

    @cached_property
    def _own_kind(self) -> str:
        return "class" if as_numbers(self.read("train"), column_key(self.target))[1].any() else "number"

    def _targets(self, frame: "pd.DataFrame") -> Any:
        if self.kind == "class":
            return frame[column_key(self.target)].astype(str).tolist()
        values = numbers(frame, column_key(self.target), "Correct it, or take the target as a class with a classifier.")
        require(not (self.log_target and (values <= 0).any()), "With --data.log_target every target must be above 0.")
        return values

    # The splits

    def frame(self, part: Split) -> "pd.DataFrame":
        """What `read` gives, without a last row of totals and the rows that lack their target."""
        if part not in self._frames:
            whole = self.read(part)
            frame = whole[:-1] if _ends_in_totals(whole) else whole
            if self.kind == "number":
                frame = frame[~np.isnan(self._targets(frame))]
            elif self.kind == "class":
                gaps = {label for label in set(self._targets(frame)) if not key(label) or label in ("NA", "?")}
                frame = frame[~frame[column_key(self.target)].isin(gaps)]
            require(len(frame), f"No row has a value for {self.target}.")
            self._frames[part], self.dropped = frame, self.dropped + len(whole) - len(frame)
        return self._frames[part]

    @cached_property
    def _divided(self) -> dict[str, Tensor]:
        frame = self.frame("train")
        groups = np.arange(len(frame))
        if self.group:
            require(self.group in frame, f"There is no column {self.group}.\nCheck --data.group.")
            places, texts = distinct(frame[self.group])
            names = np.array([key(text) for text in texts])[places]
            alone = np.char.add("\n", groups.astype(str))  # a row with a gap is a group of its own
            groups = np.unique(np.where(names == "", alone, names), return_inverse=True)[1]
        strata = torch.zeros(int(groups.max()) + 1, dtype=torch.long)
        if self.kind == "class":
            firsts = np.unique(groups, return_index=True)[1]
            strata = numbers_of(targets := self._targets(frame), classes_of(targets))[firsts]
        splits = divide(stratified_order(strata), self.held_out(), self.train_size)
        return {split: torch.from_numpy(np.flatnonzero(np.isin(groups, each))) for split, each in splits.items()}

    def rows(self, split: Split) -> "pd.DataFrame":
        """A split's rows as they were read."""
        if split != "train" and self.has_own(split):
            return self.frame(split)
        return self.frame("train").iloc[self._divided[split].numpy()]

    def size(self, split: Split) -> int:
        return len(self.frame(split) if split != "train" and self.has_own(split) else self._divided[split])

    # Encoding

    def fit_codec(self) -> TableCodec:
        frame, rows, target = self.frame("train"), self._divided["train"].numpy(), column_key(self.target or "")
        unknown = {*self.rules.ignore, *self.rules.categorical, *self.rules.numeric} - set(frame)
        require(not unknown, f"There is no column {', '.join(sorted(unknown))}. There are {list(frame)[:12]}.")
        fitted = {name: self.rules.fit(frame, rows, name) for name in frame if name not in (target, self.group)}
        self.treatments = {name: words for name, (_, words) in fitted.items()}
        columns = tuple(column for column, _ in fitted.values() if column)
        require(columns, f"No column is left to learn from.\n{self._treated()}")
        spelt = frame.attrs.get("names", {})
        identifier = next((spelt.get(name, name) for name, words in self.treatments.items() if "ident" in words), None)
        if self.kind == "number":
            values = self._targets(self.rows("train"))
            scaled = Column.of_numbers(spelt.get(target, target), values, log=self.log_target, shift=0.0)
            return TableCodec(columns, scaled, (), identifier)
        if self.kind == "class":
            return TableCodec(columns, Column(spelt.get(target, target)), classes_of(self._targets(frame)), identifier)
        return TableCodec(columns, identifier=identifier)

    def encoded(self, split: Split) -> tuple[Rows, Tensor]:
        """A split's features and targets by the codec in use. Without a target, those are zeros."""
        if split not in self._encoded or self._encoded[split][0] is not self.codec:
            codec, frame = self.codec, self.rows(split)
            if codec.classes:
                y = numbers_of(self._targets(frame), codec.classes)
            else:
                y = torch.tensor(
                    codec.target.encode(self._targets(frame)) if codec.target else np.zeros(len(frame))
                ).float()
            self._encoded[split] = codec, codec.encode(codec.read(frame)), y
        return self._encoded[split][1:]

    def class_counts(self) -> Tensor:
        """Training rows per class."""
        return self.encoded("train")[1].bincount(minlength=len(self.codec.classes))

    def fingerprint(self, split: Split) -> str:
        from pandas.util import hash_pandas_object

        if split not in self._fingerprints:
            hashes = hash_pandas_object(self.rows(split), index=False).to_numpy()
            self._fingerprints[split] = hashlib.sha256(hashes.tobytes()).hexdigest()[:16]
        return self._fingerprints[split]

    def gatherer(self, split: Split) -> Gather:
        return partial(_gather, *self.encoded(split))

    # What the run says

    def _treated(self) -> str:
        names = defaultdict(list)
        for name, words in self.treatments.items():
            names[words].append(name)
        return "\n".join(
            f"  {words}: {', '.join(each[:100])}{', ...' * (len(each) > 100)}" for words, each in names.items()
        )

    def summary(self) -> dict[str, Any]:
        counts = {"train": self.size("train"), "val": self.size("val"), "dropped": self.dropped}
        return {f"data/{name}": count for name, count in (counts | {"features": len(self.codec.features)}).items()}

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if stage == TrainerFn.FITTING:
            self.say(
                f"{self.size('train'):,} training and {self.size('val'):,} validation rows"
                + f"; {self.dropped:,} of totals or without a target were dropped" * bool(self.dropped)
                + f". {len(self.codec.features):,} features from these columns:\n{self._treated()}"
            )


def _ends_in_totals(frame: "pd.DataFrame") -> bool:
    filled = [(name, cell) for name, cell in frame.iloc[-1].dropna().items() if cell != ""]
    return any(TOTAL.fullmatch(key(str(cell))) and (frame[name] == cell).sum() == 1 for name, cell in filled[:1])


def _gather(rows: Rows, y: Tensor, indices: Tensor, key: Key | None) -> tuple[Tensor, Tensor]:
    return rows[indices], y[indices]
