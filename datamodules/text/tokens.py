"""The ways to cut text into pieces, and to put pieces together again. A line break is always a piece of its own."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import regex

from datamodules.text import torchtext

# Scripts that are written without spaces. Each of their characters counts as a word.
UNSPACED = "".join(rf"\p{{scx={name}}}" for name in ("Han", "Hiragana", "Katakana"))
UNSPACED += "".join(rf"\p{{{name}}}" for name in ("Thai", "Lao", "Khmer", "Myanmar", "Tibetan"))
LETTER = rf"[a-zA-Z[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--[{UNSPACED}]]]"
SIGN = r"(?!\s)\X"  # one character as a reader sees it

WORD = regex.compile(rf"(?V1){LETTER}+(?:(?:['\u2019-]|(?<=\d)[.,:](?=\d)){LETTER}+)*|\n|{SIGN}")
WORD_WITH_SPACE = regex.compile(rf"(?V1) ?{LETTER}{{1,64}}|\s(?![\p{{P}}\p{{S}}])|[^\S ]| ?{SIGN}")
STARTS_WITH_LETTER = regex.compile(rf"(?V1){LETTER}").match
IS_UNSPACED = regex.compile(rf"[{UNSPACED}\uff00-\uff60]").match
CLOSES = regex.compile(r"[\p{Pe}\p{Pf}\p{Term}%\u2026'\n]").fullmatch
OPENS = regex.compile(r"[\p{Ps}\p{Pi}\u00bf\u00a1$'\n]").fullmatch


def join_words(words: Sequence[str]) -> str:
    """Words with the spaces that print has: none before a comma, inside brackets and quotes, or in Chinese."""
    text, attached, quoted = [], True, False
    for word in words:
        closes, opens = (quoted, not quoted) if word == '"' else (bool(CLOSES(word)), bool(OPENS(word)))
        quoted = (quoted ^ (word == '"')) and word != "\n"
        unspaced = bool(IS_UNSPACED(word))
        text.append(word if attached or closes or unspaced else f" {word}")
        attached = opens or unspaced
    return "".join(text)


def _join_spaced(words: Sequence[str]) -> str:
    return re.sub(" ?\n ?", "\n", " ".join(words))


def _basic_english(text: str) -> list[str]:
    return [word for line in text.split("\n") for word in (*torchtext.basic_english(line), "\n")][:-1]


class Tokens(NamedTuple):
    """A kind of token: how text is cut and joined, and the vocabulary's limits unless others are given."""

    cut: Callable[[str], list[str]]
    join: Callable[[Sequence[str]], str]
    min_count: int
    vocab_size: int


TOKENS = {
    "char": Tokens(list, "".join, 1, 50_000),
    "word": Tokens(WORD.findall, join_words, 2, 50_000),
    "subword": Tokens(WORD_WITH_SPACE.findall, "".join, 2, 8_000),  # the vocabulary then parts each piece further
    "space": Tokens(re.compile(r"\S+|\n").findall, _join_spaced, 2, 50_000),
    "basic_english": Tokens(_basic_english, join_words, 2, 50_000),
}


def unspaced_script(sentences: Iterable[str]) -> str | None:
    """`zh` if most words are Chinese characters, `char` if they are of another script without spaces, or None."""
    words = [word for text in sentences for word in WORD.findall(text) if word[0].isalpha()]
    unspaced = [word for word in words if IS_UNSPACED(word)]
    if 2 * len(unspaced) <= len(words):
        return None
    return "zh" if len(regex.findall(r"\p{Han}", "".join(unspaced))) > 0.9 * len(unspaced) else "char"
