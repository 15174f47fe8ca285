"""Running text as windows of tokens, each with the tokens that follow."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from datamodules.base import Gather, Split
from datamodules.batches import Batches, Key, Streams
from datamodules.codec import Codec
from datamodules.errors import require
from datamodules.progress import progress
from datamodules.text.base import Tokenized
from datamodules.text.codec import MaskedCodec, TextCodec
from datamodules.text.masking import masked_windows
from datamodules.text.vocabulary import EOS, PAD, Vocabulary
from datamodules.text.wordpieces import WordPieces

STEPS, MASKED_STEPS = 35, 128
SEGMENT = 16  # windows in one row of an evaluation batch


class Windows(NamedTuple):
    """A batch for a language model."""

    x: Tensor  # (B, T)
    y: Tensor  # (B, T): the token after each, or PAD where it is not to be scored
    starts: Tensor | None = None  # (B,): where in the text each row begins, if rows go on from the last batch's


class Corpus(Tokenized[TextCodec]):
    """Running text for a language model. A subclass gives its `sources` and each split's `text`.

    Args:
        steps: Tokens in a training window. By default 35, and 128 for BERT.
        sampling: With sequential, each row of a batch goes on where it ended in the last one, and a recurrent model
            carries its state over. With random, the windows are shuffled. Both start each epoch at a random offset.
        batch_size: Windows per training batch and process.
    """

    codec_type: ClassVar[type[Codec]] = TextCodec

    def __init__(
        self,
        steps: int | None = None,
        sampling: Literal["sequential", "random"] = "sequential",
        batch_size: int = 32,
        **kwargs: Any,
    ) -> None:
        super().__init__(batch_size=batch_size, **kwargs)
        require(steps is None or steps >= 2, f"steps must be at least 2, not {steps}.")
        require(sampling in ("sequential", "random"), f"sampling is sequential or random, not {sampling!r}.")
        self._steps, self.sampling = steps, sampling
        self._encoded: dict[Split, tuple[Vocabulary, dict[str, Any]]] = {}

    def text(self, split: Split) -> Iterator[str]:
        """A split's text, in blocks that end between words."""
        raise NotImplementedError

    @property
    def steps(self) -> int:
        """Tokens in a training window."""
        wanted = self._steps or (MASKED_STEPS if self.dictated else STEPS)
        return min(wanted, self.dictated.get("max_length", wanted))

    def fit_codec(self) -> TextCodec:
        vocabulary = self.vocabulary(lambda: progress("Counting tokens", iterable=self.text("train"), unit=" blocks"))
        if not isinstance(vocabulary, WordPieces):
            return TextCodec(vocabulary, self.steps)
        require(self.steps >= 8, f"BERT needs windows of at least 8 tokens, not {self.steps}.\nRaise --data.steps.")
        counts = np.zeros(len(vocabulary), np.int64)
        for block in self._split("train", vocabulary)["tokens"].split(2**20):
            counts += np.bincount(block.numpy(), minlength=len(counts))
        counts[vocabulary.unknown] = 0
        return MaskedCodec(vocabulary, self.steps, self.dictated["next_sentence"], int(counts.argmax()))

    def _encode(self, split: Split, vocabulary: Vocabulary) -> dict[str, Any]:
        digest = hashlib.sha256()
        blocks = [np.empty(0, np.min_scalar_type(len(vocabulary) - 1))]
        for block in progress(f"Encoding the {split} split", iterable=self.text(split), unit=" blocks"):
            blocks.append(np.array(vocabulary.encode(block), blocks[0].dtype))
            digest.update(block.encode())
        return {"tokens": torch.from_numpy(np.concatenate(blocks)), "fingerprint": digest.hexdigest()[:16]}

    def _split(self, split: Split, vocabulary: Vocabulary) -> dict[str, Any]:
        if split not in self._encoded or self._encoded[split][0] is not vocabulary:
            build = partial(self._encode, split, vocabulary)
            self._encoded[split] = vocabulary, self.remembered((split, vocabulary.digest()), build)
        return self._encoded[split][1]

    def encoded(self, split: Split) -> np.ndarray:
        """The numbers of a split's tokens."""
        return self._split(split, self.codec.vocabulary)["tokens"].numpy()

    def fingerprint(self, split: Split) -> str:
        return self._split(split, self.codec.vocabulary)["fingerprint"]

    def size(self, split: Split) -> int:
        tokens = len(self.encoded(split))
        if split == "train":  # leaves room for the largest offset, and for the last window's last label
            return max(0, tokens // self.codec.span - 1)
        return -(-tokens // (self.codec.span * (1 if self._is_masked else SEGMENT)))

    @property
    def _is_masked(self) -> bool:
        return isinstance(self.codec, MaskedCodec)

    def gatherer(self, split: Split) -> Gather:
        if isinstance(self.codec, MaskedCodec):
            return partial(masked_windows, self.codec, self.encoded(split))
        return partial(self._windows if split == "train" else self._segments, self.encoded(split))

    def _windows(self, tokens: np.ndarray, indices: Tensor, key: Key | None) -> Windows:
        offset = int(np.random.default_rng([*key[:2], 1]).integers(self.steps)) if key else 0
        starts = offset + indices * self.steps
        rows = torch.from_numpy(tokens[starts.numpy()[:, None] + np.arange(self.steps + 1)].astype(np.int64))
        return Windows(rows[:, :-1], rows[:, 1:], starts if self.sampling == "sequential" else None)

    def _segments(self, tokens: np.ndarray, indices: Tensor, key: Key | None) -> Windows:
        """Rows that score every token once. Each first reads a window of the text before it, so it needs no other."""
        context, first = self.codec.context, indices.numpy()[:, None] * SEGMENT * self.codec.context
        places = np.maximum(0, first - context) + np.arange(-1, (SEGMENT + 1) * context)
        rows = torch.from_numpy(np.where(places < 0, EOS, tokens.take(places, mode="clip").astype(np.int64)))
        scored = (first <= places) & (places < np.minimum(first + SEGMENT * context, len(tokens)))
        return Windows(rows[:, :-1], rows.masked_fill(torch.from_numpy(~scored), PAD)[:, 1:])

    @property
    def eval_batch_size(self) -> int:
        return min(32, self.batch_size)

    def loader(self, split: Split) -> Callable[..., Batches]:
        return Streams if split == "train" and self.sampling == "sequential" and not self._is_masked else Batches

    def train_dataloader(self) -> Batches:
        rows = self.batch_size * (self.running_trainer.world_size if self.running_trainer else 1)
        require(
            self.size("train") >= rows,
            f"The training text has {len(self.encoded('train')):,} tokens, too few for one batch of {rows} windows "
            f"of {self.steps}.\nGive more text, or lower --data.batch_size or --data.steps.",
        )
        return super().train_dataloader()

    def summary(self) -> dict[str, Any]:
        return {"data/train": len(self.encoded("train")), "data/vocabulary": len(self.codec.vocabulary)}
