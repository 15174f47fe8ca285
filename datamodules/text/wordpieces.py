"""BERT's tokens: each word as the longest pieces that the vocabulary has, from left to right."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

from datamodules.errors import require
from datamodules.text.tokens import join_words
from datamodules.text.vocabulary import Numbers, Vocabulary, repeated

SPECIALS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
SIZE = 8_000


@dataclass(frozen=True)
class WordPieces(Vocabulary):
    """A vocabulary in which `##` marks a piece that goes on a word. Line breaks are spaces.

    Args:
        strip_accents: Drop accents, as the published uncased models do.
    """

    kind: str = "space"
    tokens: tuple[str, ...] = field(default=SPECIALS, repr=False)
    strip_accents: bool = False

    def __post_init__(self) -> None:
        require(
            set(SPECIALS) <= set(self.tokens) and self.tokens[0] == "[PAD]",
            f"BERT's vocabulary must begin with [PAD], and hold {', '.join(SPECIALS[1:])}.",
        )

    @property
    def is_learned(self) -> bool:
        """Whether it has more than the special tokens."""
        return len(self) > len(SPECIALS)

    def number(self, token: str) -> int:
        """That of a token such as `[MASK]`."""
        return self.tokens.index(token)

    @property
    def unknown(self) -> int:
        return self.number("[UNK]")

    @property
    def frame(self) -> tuple[list[int], list[int]]:
        return [self.number("[CLS]")], [self.number("[SEP]")]

    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer(models.WordPiece({token: i for i, token in enumerate(self.tokens)}, unk_token="[UNK]"))
        tokenizer.normalizer = normalizers.BertNormalizer(strip_accents=self.strip_accents, lowercase=self.lowercase)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        return tokenizer

    def fit(self, texts: Iterable[str], min_count: int | None = None, size: int | None = None) -> "WordPieces":
        learner, counts = self._tokenizer(), Counter(chain.from_iterable(map(self.cut, texts)))
        del counts["<unk>"]
        words = learner.pre_tokenizer.pre_tokenize_str(learner.normalizer.normalize_str(" ".join(counts)))
        # Left to itself, the trainer numbers these in a random order, and ties then fall differently in every run.
        inner = sorted({f"##{letter}" for word, _ in words for letter in word[1:]})
        options = {"vocab_size": size or SIZE, "min_frequency": min_count or 2, "show_progress": False}
        trainer = trainers.WordPieceTrainer(special_tokens=[*SPECIALS, *inner], **options)  # type: ignore[arg-type]
        learner.train_from_iterator(repeated(counts), trainer)
        numbers = learner.get_vocab(with_added_tokens=False)
        return replace(self, tokens=tuple(sorted(numbers, key=numbers.__getitem__)))

    def cut(self, text: str) -> list[str]:
        return text.split()

    def join(self, pieces: Sequence[str]) -> str:
        return join_words(" ".join(pieces).replace(" ##", "").split())

    def pieces(self, numbers: Iterable[int]) -> list[str]:
        return [self.tokens[number] for number in numbers]

    @cached_property
    def _numbers(self) -> Numbers:
        tokenizer = self._tokenizer()
        return Numbers(lambda word: tokenizer.encode(word).ids, {"<unk>": (self.unknown,)})
