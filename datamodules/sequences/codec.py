"""From sentences, words to tag, or arrays of vectors to a network's input."""

import os
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch

from datamodules.codec import Codec
from datamodules.errors import UserError, require
from datamodules.sequences.padded import Sequences
from datamodules.text.codec import AnyTextCodec
from datamodules.text.files import sentence
from datamodules.text.tokens import WORD
from datamodules.text.vocabulary import Vocabulary
from datamodules.user_files import files_below

LETTERS = 16  # bytes that are kept of a word, with a space at either end: the first and last eight


@dataclass(frozen=True)
class LabelCodec(Codec):
    """The names of the classes, and the most tokens or vectors in a sequence."""

    kind: ClassVar[str] = "any labelled sequence"
    classes: tuple[str, ...]
    max_length: int

    def sizes(self) -> dict[str, Any]:
        return {"num_classes": len(self.classes), "max_length": self.max_length}

    def encode(self, inputs: Iterable[Any]) -> Sequences:
        """Raw inputs as numbers."""
        raise NotImplementedError


@dataclass(frozen=True)
class _Words(AnyTextCodec, LabelCodec):
    """With `spelled`, each token comes with its word's letters."""

    vocabulary: Vocabulary
    spelled: bool = False

    def sizes(self) -> dict[str, Any]:
        return super().sizes() | {"vocab_size": len(self.vocabulary), "features": 0}


class _Rows:
    """Collects rows of words, each within the vocabulary's frame."""

    def __init__(self, codec: _Words) -> None:
        vocabulary, self.spelled = codec.vocabulary, codec.spelled
        self.before, self.after = vocabulary.frame
        self.room = codec.max_length - len(self.before + self.after)
        require(self.room >= 1, f"max_length {codec.max_length} leaves no room for a word.")
        self.tokens_of = cache(lambda word: vocabulary.encode(word) or [vocabulary.unknown])
        self.letters_of = cache(lambda word: _letters(word) * len(self.tokens_of(word)))
        self.tokens, self.lengths, self.letters = array("i"), array("q"), bytearray()

    def add(self, words: Sequence[str]) -> bool:
        """Add a row, and tell whether it had to be cut."""
        tokens = list(chain.from_iterable(map(self.tokens_of, words[: self.room + 1])))
        self.tokens.extend(row := self.before + tokens[: self.room] + self.after)
        self.lengths.append(len(row))
        if self.spelled:
            letters = b"".join(map(self.letters_of, words[: self.room]))[: self.room * LETTERS]
            self.letters += bytes(LETTERS * len(self.before)) + letters + bytes(LETTERS * len(self.after))
        return len(tokens) > self.room

    def sequences(self, cut: int = 0) -> Sequences:
        tokens, lengths, letters = (torch.from_numpy(np.asarray(a)) for a in (self.tokens, self.lengths, self.letters))
        return Sequences(tokens, lengths, cut, letters.view(-1, LETTERS) if self.spelled else None)


def _letters(word: str) -> bytes:
    marked = f" {word.strip()} ".encode()
    return marked.ljust(LETTERS, b"\0") if len(marked) <= LETTERS else marked[: LETTERS // 2] + marked[-LETTERS // 2 :]


def _text(given: Any) -> str:
    require(isinstance(given, str) and (text := sentence(given)), f"The input {given!r:.60} holds no text.")
    return text


@dataclass(frozen=True)
class SequenceCodec(LabelCodec):
    """For sequences with one label each."""

    kind: ClassVar[str] = "labelled sequence"


@dataclass(frozen=True)
class SentenceCodec(_Words, SequenceCodec):
    """Texts with a label each. A text that is too long loses its end."""

    kind: ClassVar[str] = "labelled text"

    def encode(self, inputs: Iterable[str]) -> Sequences:
        rows, vocabulary = _Rows(self), self.vocabulary
        return rows.sequences(sum(rows.add(vocabulary.words(_text(text)) or [""]) for text in inputs))


@dataclass(frozen=True)
class TagCodec(_Words):
    """Sentences with a tag for each word. One that is too long takes several rows.

    Args:
        clitics: Parts with an apostrophe that the training data counts as words of their own, such as n't or l'.
    """

    kind: ClassVar[str] = "tagged text"
    clitics: tuple[str, ...] = ()

    def words(self, given: str | Sequence[str]) -> list[str]:
        """The words of a raw sentence. A list of words stays as it is."""
        if isinstance(given, list | tuple) and given:
            return [_text(word) for word in given]
        return [part for word in WORD.findall(_text(given)) for part in self._parts(word)]

    def _parts(self, word: str) -> list[str]:
        plain = word.replace("\u2019", "'")
        for place in range(1, min(len(word), 64)) if "'" in plain else ():
            head, tail = plain[:place].lower(), plain[place:].lower()
            if tail in self.clitics or (head.endswith("'") and head in self.clitics):
                return [word[:place], word[place:]]
        return [word]

    def encode(self, inputs: Iterable[Sequence[str]]) -> Sequences:
        rows, firsts = _Rows(self), array("q")
        for words in inputs:
            row: list[str] = []
            used = 0
            for word in (word.replace("\u2019", "'") for word in words):
                if row and used + len(rows.tokens_of(word)) > rows.room:
                    rows.add(row)
                    row, used = [], 0
                firsts.append(len(rows.tokens) + len(rows.before) + used)
                row.append(word)
                used += len(rows.tokens_of(word))
            rows.add(row)
        found = rows.sequences()
        found.firsts = torch.zeros(len(found.values), dtype=torch.bool).index_fill_(0, torch.tensor(firsts), True)
        return found


@dataclass(frozen=True)
class VectorCodec(SequenceCodec):
    """`(T, D)` arrays, standardised by each feature's mean and deviation. One that is too long loses its end."""

    kind: ClassVar[str] = "vector sequence"
    mean: tuple[float, ...]
    std: tuple[float, ...]

    def sizes(self) -> dict[str, Any]:
        return super().sizes() | {"vocab_size": 0, "features": len(self.mean)}

    def find_inputs(self, given: str) -> list[str]:
        path = Path(given).expanduser()
        require(path.exists(), f"{given} does not exist.\nCheck --input.")
        require(found := files_below(path, [".npy"]) if path.is_dir() else [str(path)], f"{given} holds no .npy file.")
        return found

    def encode(self, inputs: Iterable[Any]) -> Sequences:
        rows, cut, mean, std = [], 0, np.array(self.mean), np.array(self.std)
        for given in inputs:
            frames = read_frames(given, len(mean))
            rows.append(torch.from_numpy((frames[: self.max_length] - mean) / std).float())
            cut += len(frames) > self.max_length
        return Sequences(torch.cat(rows), torch.tensor([len(row) for row in rows]), cut)


def read_frames(given: Any, features: int | None = None) -> np.ndarray:
    """A .npy file or an array as `(T, D)` numbers. One with a single axis has one feature."""
    name = os.fspath(given) if isinstance(given, str | os.PathLike) else "An input"
    try:
        if isinstance(given, str | os.PathLike):
            given = np.lib.format.open_memmap(given, "r")
        frames = np.asarray(given).astype(np.float64, casting="same_kind")
    except (OSError, ValueError, TypeError, EOFError) as error:
        raise UserError(f"{name} is not an array of numbers as numpy saves them: {error}.") from None
    require(frames.ndim in (1, 2) and frames.size, f"{name} has the shape {frames.shape}, not (time, features).")
    frames = frames.reshape(len(frames), -1)
    require(
        features in (None, frames.shape[1]),
        f"{name} has {frames.shape[1]} features where {features} are needed.\nSave each as (time, features).",
    )
    require(np.isfinite(frames).all(), f"{name} holds NaN or infinity.")
    return frames
