"""Sentence pairs as padded batches of similar length."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from lightning.pytorch.trainer.states import TrainerFn
from torch import Tensor

from datamodules.base import Gather, Split
from datamodules.batches import Batches, ByLength, Key
from datamodules.codec import Codec
from datamodules.errors import require
from datamodules.progress import progress
from datamodules.splits import training_count
from datamodules.text.base import Tokenized
from datamodules.text.codec import MAX_TOKENS, TranslationCodec, encode_sentence
from datamodules.text.files import sentence
from datamodules.text.pair_files import Pair
from datamodules.text.tokens import unspaced_script
from datamodules.text.vocabulary import EOS, PAD, Vocabulary


class Pairs(NamedTuple):
    """A batch for a translator. Sentences end in `<eos>`, and PAD fills the rest of a row."""

    source: Tensor  # (B, S)
    target: Tensor  # (B, T)
    texts: Sequence[Pair] = ()  # in validation and test, the sentences as the files have them

    def loss_terms(self) -> int:
        """The number of terms that the loss is a mean of."""
        return int((self.target != PAD).sum())


class Sentences:
    """Sentences of numbers, end to end in one array."""

    def __init__(self, tokens: Tensor, lengths: Tensor, limit: int) -> None:
        self.tokens, self.starts = tokens, lengths.cumsum(0) - lengths
        self.lengths, self.is_cut = lengths.clamp(max=limit), lengths > limit

    @staticmethod
    def encode(vocabulary: Vocabulary, texts: Sequence[str]) -> dict[str, Tensor]:
        """The `tokens` and `lengths` of some sentences."""
        rows = [encode_sentence(vocabulary, text) for text in texts]
        tokens = torch.from_numpy(np.fromiter(chain.from_iterable(rows), np.int32))
        return {"tokens": tokens, "lengths": torch.tensor([len(row) for row in rows], dtype=torch.long)}

    def __getitem__(self, rows: Tensor) -> Tensor:
        last = self.lengths[rows, None] - 1
        steps = torch.arange(int(last.max()) + 1)
        tokens = self.tokens[self.starts[rows, None] + steps.minimum(last)].long()
        return tokens.masked_fill_(steps == last, EOS).masked_fill_(steps > last, PAD)


class Bitext(Tokenized[TranslationCodec]):
    """Sentences with their translations. A subclass gives its `sources` and `read`s each split.

    Args:
        tokens: subword, word, char, space or basic_english. Each language gets its own vocabulary.
        reverse: Translate from the second language into the first.
        max_length: Training sentences are cut to so many tokens, `<eos>` included.
        train_size: Train on only this many pairs, or this share.
    """

    codec_type: ClassVar[type[Codec]] = TranslationCodec

    def __init__(
        self,
        tokens: str = "subword",
        reverse: bool = False,
        max_length: int = 100,
        train_size: int | float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(tokens=tokens, **kwargs)
        require(2 <= max_length <= MAX_TOKENS, f"max_length must be from 2 to {MAX_TOKENS}, not {max_length}.")
        self.reverse, self.max_length, self.train_size = reverse, max_length, train_size
        self.dropped = 0  # pairs that lack a side, in the files read so far
        self._pairs: dict[Split, list[Pair]] = {}
        self._encoded: dict[Split, tuple[TranslationCodec, Sentences, Sentences]] = {}

    def read(self, split: Split) -> list[Pair]:
        """A split's pairs, through `complete`."""
        raise NotImplementedError

    def complete(self, pairs: list[Pair]) -> list[Pair]:
        """The pairs that have both sides, turned the way that they are to be translated."""
        kept = [(pair[1], pair[0]) if self.reverse else pair for pair in pairs if all(pair)]
        self.dropped += len(pairs) - len(kept)
        return kept

    def pairs(self, split: Split) -> list[Pair]:
        """A split's sources and targets."""
        if split not in self._pairs:
            pairs = self.read(split)
            self._pairs[split] = pairs[: training_count(self.train_size, len(pairs))] if split == "train" else pairs
        return self._pairs[split]

    def reading(self) -> object:
        return self.reverse, self.train_size

    def fit_codec(self) -> TranslationCodec:
        pairs = self.pairs("train")

        def of_side(side: int) -> Vocabulary:
            return self.vocabulary(lambda: (self.blank.alone(sentence(pair[side])) for pair in pairs), side)

        source, target = map(of_side, progress("Learning the vocabularies", iterable=(0, 1)))
        script = unspaced_script(pair[1] for pair in pairs[:: 1 + len(pairs) // 1000])
        return TranslationCodec(source, target, script or "13a")

    def sentences(self, split: Split) -> tuple[Sentences, Sentences]:
        """A split's sources and targets as numbers."""
        codec = self.codec
        if split not in self._encoded or self._encoded[split][0] is not codec:

            def side(column: int, vocabulary: Vocabulary) -> Sentences:
                def build() -> dict[str, Tensor]:
                    return Sentences.encode(vocabulary, [pair[column] for pair in self.pairs(split)])

                limit = self.max_length if split == "train" else MAX_TOKENS
                return Sentences(**self.remembered((split, column, vocabulary.digest()), build), limit=limit)

            self._encoded[split] = codec, side(0, codec.source), side(1, codec.target)
        return self._encoded[split][1:]

    def size(self, split: Split) -> int:
        return len(self.pairs(split))

    def fingerprint(self, split: Split) -> str:
        return hashlib.sha256("\n".join(chain.from_iterable(self.pairs(split))).encode()).hexdigest()[:16]

    def gatherer(self, split: Split) -> Gather:
        return partial(_gather, *self.sentences(split), [] if split == "train" else self.pairs(split))

    def loader(self, split: Split) -> Callable[..., Batches]:
        source, target = self.sentences(split)
        return partial(ByLength, lengths=target.lengths * MAX_TOKENS + source.lengths)

    def cut(self, split: Split) -> int:
        """The number of pairs with a side that was too long."""
        source, target = self.sentences(split)
        return int((source.is_cut | target.is_cut).sum())

    def summary(self) -> dict[str, Any]:
        counts = {"train": self.size("train"), "val": self.size("val"), "cut": self.cut("train")}
        return {f"data/{name}": count for name, count in (counts | {"dropped": self.dropped}).items()}

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if stage == TrainerFn.FITTING:
            self.say(
                f"{self.size('train'):,} training and {self.size('val'):,} validation pairs. {self.cut('train'):,} "
                f"were cut to {self.max_length} tokens, and {self.dropped:,} dropped for lack of a side."
            )

    def test_dataloader(self) -> Batches:
        if self.size("test") and (cut := self.cut("test")):
            self.say(f"{cut:,} test pairs were cut to {MAX_TOKENS} tokens. They are scored against whole references.")
        return super().test_dataloader()


def _gather(source: Sentences, target: Sentences, texts: list[Pair], indices: Tensor, key: Key | None) -> Pairs:
    return Pairs(source[indices], target[indices], [texts[i] for i in indices.tolist()] if texts else ())
