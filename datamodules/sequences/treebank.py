"""Words with their parts of speech, from Universal Dependencies' CoNLL-U files."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar, Literal

import conllu
import torch
from conllu.exceptions import ParseException
from torch import Tensor

from datamodules.base import Gather, Split
from datamodules.batches import IGNORED, Key
from datamodules.codec import Codec
from datamodules.download import RawFile, fetched
from datamodules.errors import UserError, require
from datamodules.labels import classes_of
from datamodules.sequences.base import Example
from datamodules.sequences.codec import TagCodec
from datamodules.sequences.own_files import OwnSequences
from datamodules.sequences.padded import Labelled, Sequences
from datamodules.sequences.sentences import Sentences
from datamodules.storage import data_dir
from datamodules.text.files import lines, sentence
from datamodules.user_files import files_below

URL = "https://raw.githubusercontent.com/UniversalDependencies/UD_English-LinES/30927439"
LINES = {
    split: RawFile(f"en_lines-ud-{name}.conllu", f"{URL}/en_lines-ud-{name}.conllu", size, sha256)
    for split, name, size, sha256 in (
        ("train", "train", 3_863_453, "27609ded288bf3704def21f18d227e3f40957b4981174411f6bed34acf3025b6"),
        ("val", "dev", 1_292_371, "3aabd1f843517fb615c8760c316a76125af2fff01c59b9a4049fe7c393891d2b"),
        ("test", "test", 1_194_129, "14c56b50da6d8876ce1fdaa9b19c2845dfff73ff57766ddc2f812d88612ce3a8"),
    )
}
NAMES = {"train": "train", "dev": "val", "val": "val", "valid": "val", "test": "test"}
UPOS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
CLITIC = re.compile(r"n't|'[^\W\d]{1,3}|[^\W\d]{1,6}'").fullmatch
AROUND = 6  # words that the report shows on either side of one


class CoNLLU(OwnSequences, Sentences):
    """Sentences with a part of speech for each word: a Universal Dependencies treebank, by default English LinES.

    Args:
        path: A folder of .conllu files with train, dev or test in their names, or one file.
        target: The column to predict: upos or xpos.
    """

    codec_type: ClassVar[type[Codec]] = TagCodec

    def __init__(self, path: str | None = None, target: Literal["upos", "xpos"] = "upos", **kwargs: Any) -> None:
        super().__init__(path=path, tokens="space", **kwargs)
        require(target in ("upos", "xpos"), f"target is upos or xpos, not {target!r}.")
        self.target = target

    def _files(self, split: Split) -> list[Path]:
        if not {"train", split} & set(self.paths):
            return [fetched(LINES[split], data_dir() / "ud-english-lines")]
        own = split != "train" and split in self.paths
        path = self.path_of(split if own else "train")
        if not path.is_dir():
            return [path] * (own or split == "train")
        files = [Path(file) for file in files_below(path, [".conllu"])]
        return [file for file in files if own or _split_of(file) == split]

    def has_own(self, split: Split) -> bool:
        return bool(self._files(split))

    def whole(self, split: Split) -> list[Example]:
        examples = [each for file in self._files(split) for each in _read(file, self.target, self.encoding)]
        named = ", ".join(map(str, self._files(split))) or f"the {split} split"
        require(examples, f"There are no sentences in {named}.\nGive .conllu files, or a folder of them.")
        return examples

    def text_of(self, example: Example) -> str:
        return " ".join(example[0]).replace("\u2019", "'")

    def strata(self, examples: Sequence[Example]) -> None:
        return None

    def labels(self, examples: Iterable[Example]) -> list[str]:
        return [tag for _, tags in examples for tag in tags]

    def fit_classes(self) -> tuple[str, ...]:
        """A rare tag may be missing from the training split, so those of the others' training files count too."""
        splits = [*self._divided.values(), self.examples("val")]
        tags = {tag for split in splits for tag in self.labels(split)}
        return classes_of(UPOS.split() if tags <= set(UPOS.split()) else tags)

    def fit_codec(self) -> TagCodec:
        words = Counter(word for example in self.examples("train") for word in self.text_of(example).lower().split())
        clitics = sorted(word for word, count in words.items() if count >= 2 and CLITIC(word))
        return replace(super().fit_codec(), clitics=tuple(clitics))

    def gatherer(self, split: Split) -> Gather:
        sequences, targets = self.sequences(split), self.targets(split)
        assert sequences.firsts is not None
        words = torch.full(sequences.firsts.shape, -1).masked_scatter_(sequences.firsts, torch.arange(len(targets)))
        texts = [] if split == "train" else [text for each, _ in self.examples(split) for text in _in_context(each)]
        return partial(_gather, sequences, words, targets, texts)


def _split_of(file: Path) -> str:
    parts = re.findall("[a-z]+", file.stem.lower())
    return next((NAMES[part] for part in reversed(parts) if part in NAMES), "train")


def _read(file: Path, target: str, encoding: str) -> Iterator[Example]:
    """Lines for multiword tokens (3-4) and empty nodes (5.1) are no words."""
    text = io.TextIOWrapper(io.BytesIO(), "utf-8")  # a quarter of the size of a StringIO
    text.writelines(line.replace("\ufeff", "") for line in lines(file, encoding))
    text.seek(0)
    spelling = cache(sentence)  # equal words and tags share one string
    try:
        for number, tokens in enumerate(conllu.parse_incr(text, ("id", "form", "lemma", "upos", "xpos")), 1):
            words = (row for row in tokens if isinstance(row["id"], int))
            rows = [(spelling(row.get("form", "")), spelling(row.get(target) or "")) for row in words]
            require(
                all(word and tag not in ("", "_") for word, tag in rows),
                f"In sentence {number} of {file}, a word has no form or no {target} tag.",
            )
            if rows:
                forms, tags = zip(*rows, strict=True)
                yield forms, tags
    except ParseException as error:
        raise UserError(f"{file} is not CoNLL-U: {str(error).rstrip('.')}.") from None


def _in_context(words: Sequence[str]) -> Iterator[str]:
    for i, word in enumerate(words):
        yield " ".join([*words[max(0, i - AROUND) : i], f"[{word}]", *words[i + 1 : i + 1 + AROUND]])


def _gather(
    sequences: Sequences, words: Tensor, targets: Tensor, texts: list[str], indices: Tensor, key: Key | None
) -> Labelled:
    places, mask = sequences.places(indices)
    found = words[places].masked_fill_(~mask, -1)
    shown = [texts[i] for i in found[found >= 0].tolist()] if texts else ()
    return Labelled(sequences[indices], targets[found].masked_fill_(found < 0, IGNORED), shown)
