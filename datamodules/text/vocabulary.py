"""Tokens and their numbers."""

import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from datamodules.errors import choose, require
from datamodules.text import torchtext
from datamodules.text.tokens import STARTS_WITH_LETTER, TOKENS

SPECIALS = ("<pad>", "<unk>", "<bos>", "<eos>")
PAD, UNK, BOS, EOS = range(4)
SUBWORD_SAMPLE = 2_000_000  # a longer text's counts are scaled down to about so many words


@dataclass(frozen=True)
class Vocabulary:
    """Turns text into numbers and back. A line break is `<eos>`.

    Args:
        kind: char, word, subword, space or basic_english.
        lowercase: Read all text in lower case.
        letters_only: Read anything but a to z as a space.
        tokens: The tokens by number.
        merges: For subwords, the pairs that byte-pair encoding joins, first to last.
    """

    kind: str
    lowercase: bool = False
    letters_only: bool = False
    tokens: tuple[str, ...] = field(default=SPECIALS, repr=False)
    merges: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        choose("kind of token", self.kind, TOKENS)

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def unknown(self) -> int:
        """The number of what the vocabulary lacks."""
        return UNK

    @property
    def frame(self) -> tuple[list[int], list[int]]:
        """The tokens before and after a text that is to be labelled."""
        return [], []

    def fit(self, texts: Iterable[str], min_count: int | None = None, size: int | None = None) -> "Vocabulary":
        """A vocabulary of this kind with up to `size` tokens, each seen `min_count` times or more."""
        min_count, size = min_count or TOKENS[self.kind].min_count, size or TOKENS[self.kind].vocab_size
        require(size > len(SPECIALS), f"vocab_size must be above {len(SPECIALS)}, the number of special tokens.")
        counts = Counter(chain.from_iterable(map(self.cut, texts)))
        del counts["\n"]
        if self.kind != "subword":
            return replace(self, tokens=tuple(torchtext.by_frequency(counts, SPECIALS, min_count, size)))
        learner = Tokenizer(models.BPE())
        learner.pre_tokenizer = pre_tokenizers.CharDelimiterSplit("\n")
        learner.train_from_iterator(
            repeated(counts),
            trainers.BpeTrainer(
                vocab_size=size, min_frequency=min_count, special_tokens=list(SPECIALS), show_progress=False
            ),
        )
        learned = json.loads(learner.to_str())["model"]
        tokens = sorted(learned["vocab"], key=learned["vocab"].get)
        return replace(self, tokens=tuple(tokens), merges=tuple(map(tuple, learned["merges"])))

    def cut(self, text: str) -> list[str]:
        """The text's pieces. Only for subwords is a piece more than one token."""
        text = text.lower() if self.lowercase else text
        return TOKENS[self.kind].cut(re.sub("[^A-Za-z]+", " ", text) if self.letters_only else text)

    def words(self, sentence: str) -> list[str]:
        """A sentence's pieces in their own letter case."""
        return TOKENS[self.kind].cut(self.alone(sentence))

    def join(self, pieces: Sequence[str]) -> str:
        """The inverse of `cut`, as far as the kind of token has one."""
        return TOKENS[self.kind].join(pieces)

    def encode(self, text: str) -> list[int]:
        """The numbers of a text's tokens."""
        return list(chain.from_iterable(map(self._numbers.__getitem__, self.cut(text))))

    def pieces(self, numbers: Iterable[int]) -> list[str]:
        """The tokens that numbers stand for."""
        return ["\n" if number == EOS else self.tokens[number] for number in numbers]

    def decode(self, numbers: Iterable[int]) -> str:
        """Plain text from numbers."""
        return self.join(self.pieces(numbers))

    def alone(self, sentence: str) -> str:
        """A sentence whose first word has the subwords that it would have after a space."""
        return f" {sentence}" if self.kind == "subword" and STARTS_WITH_LETTER(sentence) else sentence

    def digest(self) -> str:
        """A hash of everything that decides a text's numbers."""
        return hashlib.sha256(repr((self, self.tokens, self.merges)).encode()).hexdigest()

    @cached_property
    def _numbers(self) -> "Numbers":
        index = {token: number for number, token in enumerate(self.tokens)}
        special = dict.fromkeys(SPECIALS, (UNK,)) | {"\n": (EOS,)}  # a typed "<pad>" is no padding
        if self.kind != "subword":
            return Numbers(lambda piece: [index.get(piece, UNK)], special)
        subwords = models.BPE(index, list(self.merges), unk_token="<unk>")
        return Numbers(lambda piece: [token.id for token in subwords.tokenize(piece)], special)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_numbers"}


class Numbers(dict[str, Sequence[int]]):
    """Each piece's numbers, worked out when it is first met."""

    def __init__(self, encode: Callable[[str], Sequence[int]], known: Mapping[str, Sequence[int]]) -> None:
        super().__init__(known)
        self.encode = encode

    def __missing__(self, piece: str) -> Sequence[int]:
        numbers = self.encode(piece)
        if len(self) < 2**18:
            self[piece] = numbers
        return numbers


def repeated(counts: Counter[str]) -> Iterator[str]:
    """Text for a trainer of subwords, with a line for each time that a piece was counted."""
    share = min(1.0, SUBWORD_SAMPLE / max(1, counts.total()))
    return (f"{piece}\n" * math.ceil(count * share) for piece, count in counts.items())
