"""The user's games of Go."""

import hashlib
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import torch
from lightning.pytorch.trainer.states import TrainerFn
from torch import Tensor

from datamodules.base import DataModule, Gather, Split
from datamodules.batches import Key
from datamodules.go.codec import GoCodec, symmetries
from datamodules.go.collection import Collection, describe
from datamodules.splits import divide
from datamodules.user_files import UserFiles


class GoGames(UserFiles, DataModule[GoCodec]):
    """Your games in SGF, as AlphaGo's 48 planes with the move that followed, split by game.

    Args:
        path: An SGF file, a .zip or .tar archive, or a folder of such.
        val_path: Validation games, if they are not to come out of `path`.
        test_path: Test games, if they are not to come out of `path`.
        val_size: Without a val_path: the games, or the share, held out for validation.
        test_size: Without a test_path: those held out for testing. By default a tenth, and none with a val_path.
        train_size: Train on only this many games, or this share.
        symmetries: Turn and mirror each training position in one of the eight ways, at random.
    """

    codec_type: ClassVar[type[GoCodec]] = GoCodec

    def __init__(
        self,
        path: str | None = None,
        val_path: str | None = None,
        test_path: str | None = None,
        val_size: int | float = 0.1,
        test_size: int | float | None = None,
        train_size: int | float | None = None,
        symmetries: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.set_paths(path, val_path, test_path)
        self.val_size, self.test_size, self.train_size, self.symmetries = val_size, test_size, train_size, symmetries
        self._collections: dict[Split, Collection] = {}

    def collection(self, split: Split) -> Collection:
        """The collection that holds a split."""
        part: Split = split if self.has_own(split) else "train"
        if part not in self._collections:
            self._collections[part] = Collection.at(self.path_of(part))
        return self._collections[part]

    @cached_property
    def _divided(self) -> dict[str, Tensor]:
        order = torch.arange(len(self.collection("train").lengths))
        return divide(order, self.shares(self.val_size, self.test_size), self.train_size)

    def games(self, split: Split) -> Tensor:
        """Which games of its collection a split has."""
        whole = split != "train" and self.has_own(split)
        return torch.arange(len(self.collection(split).lengths)) if whole else self._divided[split]

    def fit_codec(self) -> GoCodec:
        return GoCodec()

    def size(self, split: Split) -> int:
        return int(self.collection(split).lengths[self.games(split)].sum())

    def fingerprint(self, split: Split) -> str:
        return hashlib.sha256(self.collection(split).digests[self.games(split)].numpy().tobytes()).hexdigest()[:16]

    def gatherer(self, split: Split) -> Gather:
        collection = self.collection(split)
        return partial(self._gather, collection, collection.rows_of(self.games(split)))

    def _gather(self, games: Collection, members: Tensor, indices: Tensor, key: Key | None) -> tuple[Tensor, Tensor]:
        rows = members[indices]
        packed, moves = games.positions[rows], games.moves[rows].long()
        if key is not None and self.symmetries:
            orders = symmetries()[np.random.default_rng(key).integers(8, size=len(rows))]  # (B, 361)
            packed, moves = packed.take_along_dim(orders[:, :, None], 1), (orders == moves[:, None]).nonzero()[:, 1]
        return self.codec.encode(packed), moves

    def summary(self) -> dict[str, Any]:
        games = self.collection("train")
        counts = {"data/games": len(games.lengths), "data/train": self.size("train"), "data/val": self.size("val")}
        return counts | {f"data/games_{kind}": count for kind, count in games.left_out.items()}

    def setup(self, stage: str) -> None:
        super().setup(stage)
        used: dict[str, list[Split]] = {TrainerFn.FITTING: ["train", "val"], TrainerFn.VALIDATING: ["val"]}
        lines = []
        for split in used.get(stage, ["test"]):
            lines += describe((games := self.collection(split)).left_out, games.examples)
            lines.append(f"The {split} split has {len(self.games(split)):,} games, {self.size(split):,} positions.")
        self.say("\n".join(dict.fromkeys(lines)))
