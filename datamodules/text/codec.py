"""The codecs of running text and of sentence pairs."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from datamodules.codec import Codec
from datamodules.errors import require
from datamodules.text.files import lines, sentence
from datamodules.text.vocabulary import EOS, Vocabulary
from datamodules.text.wordpieces import WordPieces

MAX_TOKENS = 512  # in a sentence to translate


def vocabulary_from(fields: dict[str, Any]) -> Vocabulary:
    """A vocabulary that was saved as primitives."""
    return (WordPieces if "strip_accents" in fields else Vocabulary)(**fields)


@dataclass(frozen=True)
class AnyTextCodec(Codec):
    """A codec with vocabularies, for raw inputs that are texts."""

    kind: ClassVar[str] = "any text"

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, dict):  # from a checkpoint
                object.__setattr__(self, name, vocabulary_from(value))

    def find_inputs(self, given: str) -> list[str]:
        """The lines of a file, or else the text itself."""
        if not os.path.exists(given):  # noqa: PTH110  (Path.exists raises on a sentence too long for a file name)
            require(not given.lower().endswith((".txt", ".tsv", ".csv")), f"{given} does not exist.\nCheck --input.")
            return [given]
        found = [text for line in lines(Path(given), advice="Save it as UTF-8.") if (text := sentence(line))]
        require(found, f"{given} holds no text.")
        return found


@dataclass(frozen=True)
class TextCodec(AnyTextCodec):
    """A language model's vocabulary, and the tokens in one of its training windows."""

    kind: ClassVar[str] = "running text"
    vocabulary: Vocabulary
    context: int

    def sizes(self) -> dict[str, Any]:
        return {"vocab_size": len(self.vocabulary), "context": self.context}

    @property
    def span(self) -> int:
        """The tokens of text in a window."""
        return self.context


@dataclass(frozen=True)
class MaskedCodec(TextCodec):
    """BERT's view of running text.

    Args:
        next_sentence: Windows have two parts, and half of the second parts come from elsewhere.
        commonest: The training text's most frequent token, the guess to beat.
    """

    kind: ClassVar[str] = "masked text"
    vocabulary: WordPieces
    next_sentence: bool = False
    commonest: int = 0

    @property
    def span(self) -> int:
        return self.context - 2 - self.next_sentence


@dataclass(frozen=True)
class TranslationCodec(AnyTextCodec):
    """Both languages' vocabularies, and sacreBLEU's tokenizer for the target language."""

    kind: ClassVar[str] = "sentence pair"
    source: Vocabulary
    target: Vocabulary
    bleu_tokenizer: str = "13a"

    def sizes(self) -> dict[str, Any]:
        return {"source_vocab_size": len(self.source), "vocab_size": len(self.target)}


def encode_sentence(vocabulary: Vocabulary, text: str) -> list[int]:
    """A sentence's numbers, ending in `<eos>`."""
    return [*vocabulary.encode(vocabulary.alone(sentence(text))), EOS]
