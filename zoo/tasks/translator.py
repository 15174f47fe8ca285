"""Translation: one sentence from another."""

from collections.abc import Iterable
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules import TranslationCodec
from datamodules.errors import require
from datamodules.text.codec import MAX_TOKENS, encode_sentence
from datamodules.text.vocabulary import BOS, EOS, PAD
from zoo.layers.attention import watching
from zoo.layers.decoding import Decoding, decode
from zoo.tasks.bleu import corpus_scores
from zoo.tasks.scored import PREDICT_BATCH, chunks_of
from zoo.tasks.tally import from_all_processes
from zoo.tasks.writer import NEVER_WRITTEN, Writer, heat_map

TRANSLATIONS_SHOWN, HEAT_MAPS_SHOWN = 12, 3


class EncoderDecoder(nn.Module):
    """The interface of a translator's network."""

    head: nn.Module  # from features to logits

    def encode(self, source: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        """The decoder's first state for `(B, S)` tokens, and the memory that it reads at every step."""
        raise NotImplementedError

    def decode(self, tokens: Tensor, state: list[Tensor], memory: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """Features for `(B·n, T)` tokens, n hypotheses to each row of the memory, and the state after them."""
        raise NotImplementedError

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """`(B, T, D)` features for each target token, given the true ones before it: teacher forcing."""
        return self.decode(F.pad(target[:, :-1], (1, 0), value=BOS), *self.encode(source))[0]


class Translator(Writer):
    """Trains an `EncoderDecoder`, and scores what it writes with no sight of the references.

    Args:
        source_vocab_size: The number of source tokens. Taken from the data if not given.
        label_smoothing: The share of each training label that is spread over all tokens.
    """

    net: EncoderDecoder
    codec_type = TranslationCodec
    monitor = ("val/bleu", "max")
    default_sizes: ClassVar[dict[str, int]] = {"source_vocab_size": 8000, "vocab_size": 8000}
    decoding = Decoding(beam=5)

    def __init__(self, source_vocab_size: int | None = None, label_smoothing: float = 0.1, **kwargs: Any) -> None:
        super().__init__(label_smoothing=label_smoothing, **kwargs)
        self.source_vocab_size = self._size("source_vocab_size", source_vocab_size)
        self._translated: list[tuple[str, ...]] = []  # source, reference, translation
        self._signature = ""

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """`(B, T, V)` logits for each target token, given the true ones before it."""
        return self.net.head(self.net(source, target))

    def step(self, batch: Any) -> tuple[int, dict[str, Tensor]]:
        source, target = batch[:2]
        real = (target != PAD).flatten().nonzero()[:, 0]
        return self.loss(self.net(source, target).flatten(0, 1).index_select(0, real), target.flatten()[real])

    # Validation and testing

    def start_evaluation(self) -> None:
        super().start_evaluation()
        self._translated = []

    def evaluation_step(self, batch: Any) -> None:
        source, target, texts = batch
        self.count_tokens(self.net(source, target), target)
        self._translated += [(*pair, text) for pair, text in zip(texts, self.translate(source), strict=True)]

    def finish_evaluation(self, split: str) -> None:
        self._translated = sorted(row for part in from_all_processes(self.trainer, self._translated) for row in part)
        _, references, translations = map(list, zip(*self._translated, strict=True))
        scores, self._signature = corpus_scores(translations, references, self.fitted_codec.bleu_tokenizer)
        self.log_scores(split, scores | self.token_scores() | {"samples": float(len(references))})

    def signatures(self) -> dict[str, str]:
        return {"bleu_signature": self._signature}

    def attention_layer(self) -> nn.Module | None:
        """The last layer that attends to the source, if there is one."""
        return None

    def findings(self) -> dict[str, Any]:
        shown = self._translated[:: max(1, len(self._translated) // TRANSLATIONS_SHOWN)][:TRANSLATIONS_SHOWN]
        found: dict[str, Any] = {"translations": shown} if shown else {}
        if shown and self.attention_layer() is not None:
            brief = [row for row in shown if len(row[0]) < 200][-HEAT_MAPS_SHOWN:]
            found["heat_maps"] = [self._heat_map(source, translation) for source, _, translation in brief]
        return found

    def _heat_map(self, source: str, translation: str) -> dict[str, Any]:
        codec = self.fitted_codec
        columns, rows = encode_sentence(codec.source, source), encode_sentence(codec.target, translation)[:50]
        with self.evaluating(), watching(self.attention_layer()) as calls:
            self.net.forward(*(torch.tensor([tokens], device=self.device) for tokens in (columns, rows)))
        weights = torch.cat(calls, -2).view(-1, len(rows), len(columns)).float().mean(0)  # over the heads
        return heat_map(weights, codec.target.pieces(rows), codec.source.pieces(columns))

    # Prediction

    def translate(self, source: Tensor, decoding: Decoding | None = None) -> list[str]:
        """Plain sentences for `(B, S)` tokens. Each has at most three times its source's tokens, and ten more."""

        def step(tokens: Tensor, state: list[Tensor], memory: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
            features, state = self.net.decode(tokens[:, None], state, memory)
            return self.net.head(features[:, 0]), state

        decoding, lengths = decoding or self.decoding, (source != PAD).sum(1)
        limits = torch.full_like(lengths, decoding.length) if decoding.length else 3 * lengths + 10
        limits = limits.clamp(max=MAX_TOKENS)
        state, memory = self.net.encode(source)
        written = decode(step, torch.full_like(lengths, BOS), limits, decoding, state, memory, EOS, NEVER_WRITTEN)
        return [self.fitted_codec.target.decode(tokens).strip() for tokens in written]

    def predict_step(self, batch: Any) -> list[str]:
        return self.translate(batch[0])

    def predict(self, inputs: Iterable[str], **decoding: Any) -> list[str]:
        """A plain translation of each sentence. The options are those of `zoo.layers.Decoding`."""
        way = self.decoding.but(**decoding)
        translations: dict[int, str] = {}
        for texts in chunks_of(inputs, 16 * PREDICT_BATCH):
            rows = dict(enumerate(map(self._source, texts), len(translations)))
            for numbers in chunks_of(sorted(rows, key=lambda number: len(rows[number]))):  # of similar length
                source = nn.utils.rnn.pad_sequence([rows[i] for i in numbers], batch_first=True, padding_value=PAD)
                own = way if way.seed is None else way.but(seed=way.seed + numbers[0])
                with self.evaluating():
                    written = self.translate(source.to(self.device), own)
                translations |= {i: text * (len(rows[i]) > 1) for i, text in zip(numbers, written, strict=True)}
        return [translations[number] for number in sorted(translations)]

    def _source(self, text: str) -> Tensor:
        tokens = encode_sentence(self.fitted_codec.source, text)
        require(
            len(tokens) <= MAX_TOKENS,
            f"{text[:40]!r}... has {len(tokens):,} tokens, and the limit is {MAX_TOKENS}.\nGive a sentence at a time.",
        )
        return torch.tensor(tokens)
