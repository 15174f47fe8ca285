"""What every DataModule shares: a codec, seeded loaders, and a check that a resumed run has the same data."""

import sys
from collections.abc import Callable
from typing import Any, ClassVar, Generic, Literal, TypeVar

import lightning as L
import torch
from lightning.pytorch.trainer.states import TrainerFn
from torch import Tensor

from datamodules.batches import Batches, Key
from datamodules.codec import Codec
from datamodules.errors import require
from datamodules.splits import Fold

Split = Literal["train", "val", "test"]
Gather = Callable[[Tensor, Key | None], Any]
CodecT = TypeVar("CodecT", bound=Codec)


class DataModule(L.LightningDataModule, Generic[CodecT]):
    """A data set. It is read on first use, so `prepare_data` and `setup` need not be called.

    Args:
        batch_size: Samples per training batch and process.
        seed: Fixes the order and augmentation of training batches. By default, torch's seed.
        fold: Such as 2/5: validate on the second of five folds, in place of `val_size`. `zoo crossval` sets it.
    """

    codec_type: ClassVar[type[Codec]] = Codec

    def __init__(self, batch_size: int = 128, seed: int | None = None, fold: str | None = None) -> None:
        super().__init__()
        require(batch_size >= 1, f"batch_size must be at least 1, not {batch_size}.")
        self.batch_size = batch_size
        self.seed = seed
        self.fold = Fold.parse(fold) if fold else None
        self._run_seed: int | None = None  # of the fit under way
        self._codec: CodecT | None = None
        self.dictated: dict[str, Any] = {}

    def fit_codec(self) -> CodecT:
        """A codec fitted on the training split."""
        raise NotImplementedError

    def size(self, split: Split) -> int:
        """The number of samples in a split."""
        raise NotImplementedError

    def fingerprint(self, split: Split) -> str:
        """A hash of a split's samples."""
        raise NotImplementedError

    def gatherer(self, split: Split) -> Gather:
        """The function that turns indices into the split into a batch."""
        raise NotImplementedError

    def splits_itself(self) -> bool:
        """Whether the validation split is drawn from the training data, and so can be a fold."""
        return False

    def loader(self, split: Split) -> Callable[..., Batches]:
        """The kind of `Batches` that a split comes in."""
        return Batches

    @property
    def eval_batch_size(self) -> int:
        """Samples per validation or test batch."""
        return self.batch_size

    @property
    def codec(self) -> CodecT:
        """The codec in use: the one adopted from a trained model, or else this data's own."""
        if self._codec is None:
            require(
                not self.fold or self.splits_itself(),
                f"This {type(self).__name__} has a validation split of its own, so it cannot be cut into folds.",
            )
            self._codec = self.fit_codec()
        return self._codec

    def adopt(self, codec: CodecT) -> None:
        """Encode samples by a trained model's codec. A subclass refuses one under which scores would mean nothing."""
        self._codec = codec

    def take_over(self, trained: CodecT) -> None:
        """Read input as a trained model does, and keep this data's own classes."""
        require(
            isinstance(trained, self.codec_type),
            f"The model was trained on {trained.kind} data, and this is {self.codec_type.kind} data.",
        )
        self.adopt(trained.relabelled(self.fit_codec()))  # type: ignore[arg-type]

    def dictate(self, fields: dict[str, Any]) -> None:
        """Take some fields of the codec from a model, and fit only the others."""
        if fields != self.dictated:
            self.dictated, self._codec = fields, None

    def summary(self) -> dict[str, Any]:
        """What a run's summary says about the data."""
        return {}

    def say(self, line: str) -> None:
        """Tell the user what was found, once however many processes there are."""
        if self.trainer is None or self.trainer.is_global_zero:
            print(line, file=sys.stderr)

    def setup(self, stage: str) -> None:
        if stage == TrainerFn.FITTING and self.trainer is not None:  # all processes must shuffle alike
            self._run_seed = self.trainer.strategy.broadcast(self._own_seed())

    def _own_seed(self) -> int:
        return torch.initial_seed() if self.seed is None else self.seed

    def train_dataloader(self) -> Batches:
        seed = self._run_seed if self.running_trainer else None
        return self._batches("train", self.batch_size, self._own_seed() if seed is None else seed)

    def val_dataloader(self) -> Batches | list[Batches]:
        return self._batches("val", self.eval_batch_size) if self.size("val") else []

    def test_dataloader(self) -> Batches:
        require(self.size("test"), "Nothing was held out for testing.\nUse `zoo validate`, or give --data.test_path.")
        return self._batches("test", self.eval_batch_size)

    def predict_dataloader(self) -> Batches:
        return self.test_dataloader()

    def _batches(self, split: Split, batch_size: int, seed: int | None = None) -> Batches:
        trainer = self.running_trainer
        rank, world_size = (trainer.global_rank, trainer.world_size) if trainer else (0, 1)
        return self.loader(split)(self.size(split), self.gatherer(split), batch_size, seed, rank, world_size, trainer)

    @property
    def running_trainer(self) -> L.Trainer | None:
        """The Trainer that is using this data now. In a plain loop there is none."""
        return self.trainer if self.trainer is not None and not self.trainer.state.stopped else None

    def state_dict(self) -> dict[str, Any]:
        return {"seed": self._run_seed, "train": self.fingerprint("train"), "val": self.fingerprint("val")}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if self.trainer is not None and self.trainer.state.fn == TrainerFn.FITTING:
            require(
                state_dict == self.state_dict() | {"seed": state_dict["seed"]},
                "The data has changed since this checkpoint was written, so the run cannot be resumed.\n"
                "Restore the data, or start a new run.",
            )
            self._run_seed = state_dict["seed"]
