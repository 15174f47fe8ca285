"""What the DataModules of text share: the choice of tokens, and the cache."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from datamodules.base import CodecT, DataModule
from datamodules.cache import Entry
from datamodules.text.codec import vocabulary_from
from datamodules.text.vocabulary import Vocabulary


class Tokenized(DataModule[CodecT]):
    """Text that is cut into tokens, with a vocabulary from its training split.

    Args:
        tokens: char; word, with punctuation apart; subword, learned by byte-pair encoding; space, for text that is
            already cut; or basic_english, torchtext's tokenizer.
        lowercase: Read all text in lower case.
        min_count: How often a token must occur to be kept. By default 2, and 1 for characters.
        vocab_size: The most tokens to keep. By default 8,000 subwords, or 50,000 of another kind.
    """

    def __init__(
        self,
        tokens: str = "char",
        lowercase: bool = False,
        min_count: int | None = None,
        vocab_size: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.blank = Vocabulary(tokens, lowercase)  # knows how to cut, but no token yet
        self.min_count, self.vocab_size = min_count, vocab_size

    def sources(self) -> list[Path]:
        """The files that the text comes from."""
        raise NotImplementedError

    def reading(self) -> object:
        """The options that decide which text each split gets from those files."""
        return None

    def vocabulary(self, texts: Callable[[], Iterable[str]], of: object = None) -> Vocabulary:
        """The vocabulary that the model brings, or else one for the training text, of the kind that the model needs.

        `of` tells the text from others that the same files and options give.
        """
        brought = self.dictated.get("vocabulary")
        if brought is not None and brought.is_learned:
            return brought
        blank = self.blank if brought is None else replace(brought, lowercase=self.blank.lowercase)
        fields = self.remembered((blank, of), lambda: vars(blank.fit(texts(), self.min_count, self.vocab_size)))
        return vocabulary_from(fields)

    def remembered(self, what: object, build: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """What `build` returns, from the cache while the files and options are the same."""
        sources = self.sources()
        options = (sources, self.reading(), self.blank, self.min_count, self.vocab_size, what)
        return Entry(type(self).__name__, sources, options).load(build)
