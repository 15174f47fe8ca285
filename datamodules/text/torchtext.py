"""What the zoo takes from torchtext. Its downloader and word vectors stay unused: they switch TLS checks off."""

from collections import Counter
from collections.abc import Sequence


def basic_english(line: str) -> list[str]:
    """Lower-case English words and some punctuation; quotes, colons and semicolons are lost."""
    from torchtext.data.utils import get_tokenizer

    return get_tokenizer("basic_english")(line)


def by_frequency(counts: Counter[str], specials: Sequence[str], min_count: int, size: int) -> list[str]:
    """The special tokens, then the commonest others, up to `size` in all."""
    from torchtext.vocab import Vocab

    return Vocab(counts, size - len(specials), min_count, list(specials)).itos
