"""Texts with a label each."""

from pathlib import Path
from typing import Any, ClassVar

from datamodules.base import Split
from datamodules.codec import Codec
from datamodules.sequences.base import Example, SequenceDataModule
from datamodules.sequences.codec import SentenceCodec
from datamodules.sequences.padded import Sequences
from datamodules.text.base import Tokenized
from datamodules.text.files import sentence


class Sentences(SequenceDataModule[Any], Tokenized[Any]):
    """Labelled text, with a vocabulary from its training split.

    Args:
        tokens: word, subword, char, space or basic_english. BERT brings its own.
        lowercase: Read all text in lower case.
    """

    codec_type: ClassVar[type[Codec]] = SentenceCodec

    def __init__(self, tokens: str = "word", lowercase: bool = True, **kwargs: Any) -> None:
        super().__init__(tokens=tokens, lowercase=lowercase, **kwargs)

    def text_of(self, example: Example) -> str:
        """An example as running text."""
        return sentence(example[0])

    def group(self, example: Example) -> str:
        return self.text_of(example).casefold()

    def sources(self) -> list[Path]:
        return []  # the cache goes by the examples themselves

    def fit_codec(self) -> Any:
        texts = (self.blank.alone(self.text_of(each)) for each in self.examples("train"))
        vocabulary = self.vocabulary(lambda: texts, self.fingerprint("train"))
        limit = min(self.max_length, self.dictated.get("max_length", self.max_length))
        return self.codec_type(self.fit_classes(), limit, vocabulary, self.dictated.get("spelled", False))  # type: ignore[call-arg]

    def encode(self, split: Split) -> Sequences:
        codec, encode = self.codec, super().encode

        def build() -> dict[str, Any]:
            return vars(encode(split))

        what = self.fingerprint(split), codec.vocabulary.digest(), codec.max_length, codec.spelled
        return Sequences(**self.remembered(what, build))
