"""Masked language modelling: hidden tokens from the text on both sides of them."""

from collections.abc import Iterable
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from datamodules import TextCodec
from datamodules.batches import IGNORED
from datamodules.errors import require
from datamodules.text.files import tidy
from datamodules.text.masking import Masked
from datamodules.text.vocabulary import PAD
from datamodules.text.wordpieces import SPECIALS
from zoo.tasks.scored import Scored, chunks_of
from zoo.tasks.tally import Tally

MASK = "[MASK]"
SHOWN, TOKENS_SHOWN = 4, 40


class MaskedLM(Scored):
    """Trains `self.net`, whose `encoder` gives features and whose `head` turns those of hidden tokens into logits.

    Args:
        next_sentence: Also learn, by `net.follows`, whether a window's second part is the one that follows its first.
        vocab_size: The number of different tokens. Taken from the data if not given.
        context: The most tokens that it sees. Taken from the data's `steps` if not given.
    """

    net: Any
    codec_type = TextCodec
    monitor = ("val/accuracy", "max")
    default_clip = 1.0
    default_sizes: ClassVar[dict[str, int]] = {"vocab_size": 30_522, "context": 128}

    def __init__(
        self, next_sentence: bool = False, vocab_size: int | None = None, context: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.next_sentence = next_sentence
        self.vocab_size, self.context = self._size("vocab_size", vocab_size), self._size("context", context)
        self._pairs = Tally()
        self._example: Masked | None = None

    def _guesses(self, batch: Masked) -> tuple[Tensor, Tensor, Tensor | None]:
        """The logits of the chosen tokens, their labels, and the logits of whether each second part is random."""
        chosen = batch.y != IGNORED
        wanted = chosen.clone()
        wanted[:, 0] = self.next_sentence
        features, y = self.net.encoder(batch.x, None, batch.segments, wanted), batch.y[chosen]
        if not self.next_sentence:
            return self.net.head(features), y, None
        return self.net.head(features[chosen[wanted]]), y, self.net.follows(features[~chosen[wanted]])

    def step(self, batch: Masked) -> tuple[int, dict[str, Tensor]]:
        logits, y, pairs = self._guesses(batch)
        loss = F.cross_entropy(logits, y, reduction="sum") / max(1, len(y))
        return max(1, len(y)), {"loss": loss if pairs is None else loss + F.cross_entropy(pairs, batch.is_random)}

    def start_evaluation(self) -> None:
        super().start_evaluation()
        self._pairs, self._example = Tally(), None

    def evaluation_step(self, batch: Masked) -> None:
        logits, y, pairs = self._guesses(batch)
        hits = {"accuracy": logits.argmax(1) == y, "majority": y == getattr(self.codec, "commonest", PAD)}
        if len(y):
            scores = {name: each.mean(dtype=torch.float32) for name, each in hits.items()}
            self._evaluation.add(len(y), scores | {"loss": F.cross_entropy(logits.float(), y)})
        if pairs is not None:
            right = (pairs.argmax(1) == batch.is_random).mean(dtype=torch.float32)
            self._pairs.add(len(pairs), {"next_sentence_accuracy": right})
        if self._example is None:
            self._example = Masked._make(each[:SHOWN] for each in batch)

    def finish_evaluation(self, split: str) -> None:
        self.log_scores(split, self._pairs.means(self.trainer) | self._evaluation.means(self.trainer))

    def findings(self) -> dict[str, Any]:
        if self._example is None or self.codec is None:
            return {}
        batch = Masked._make(each.to(self.device) for each in self._example)
        chosen = batch.y != IGNORED
        with self.evaluating():
            guessed = batch.x.masked_scatter(chosen, self._guesses(batch)[0].argmax(1))
        columns = (x[:, 1:TOKENS_SHOWN].tolist() for x in (batch.x, guessed, batch.y.where(chosen, batch.x)))
        return {"filled": [list(map(self._vocabulary.decode, row)) for row in zip(*columns, strict=True)]}

    # Prediction

    @property
    def _vocabulary(self) -> Any:
        return self.fitted_codec.vocabulary

    def predict_step(self, batch: Masked) -> Tensor:
        return batch.x.masked_scatter(batch.y != IGNORED, self._guesses(batch)[0].argmax(1))

    def _around_masks(self, parts: list[str]) -> list[tuple[Tensor, int]]:
        """For each mask between the parts of a text, as many tokens around it as the model sees, and its place."""
        vocabulary, room = self._vocabulary, self.context - 2
        (cls, sep), mask = vocabulary.frame, vocabulary.number(MASK)
        tokens = [token for part in parts for token in (*vocabulary.encode(part), mask)][:-1]
        places = [place for place, token in enumerate(tokens) if token == mask]
        starts = [max(0, min(place - room // 2, len(tokens) - room)) for place in places]
        return [
            (torch.tensor(cls + tokens[s : s + room] + sep), 1 + p - s) for s, p in zip(starts, places, strict=True)
        ]

    def _fill(self, windows: list[tuple[Tensor, int]]) -> list[str]:
        x = pad_sequence([tokens for tokens, _ in windows], batch_first=True).to(self.device)
        with self.evaluating():
            logits = self.net.head(self.net.encoder(x, x != PAD, None, (range(len(x)), [at for _, at in windows])))
        logits[:, [self._vocabulary.number(token) for token in SPECIALS]] = -torch.inf
        return self._vocabulary.pieces(logits.argmax(1).tolist())

    def predict(self, inputs: Iterable[str]) -> list[str]:
        """Each text with the likeliest token in the place of every `[MASK]`."""
        answers = []
        for chunk in chunks_of(inputs):
            texts = [tidy(given).replace(MASK.lower(), MASK).split(MASK) for given in chunk]
            for parts in texts:
                require(len(parts) > 1, f"{parts[0][:60]!r} has no {MASK} to fill in.")
            windows = (window for parts in texts for window in self._around_masks(parts))
            words = (word for some in chunks_of(windows) for word in self._fill(some))
            for text, *rest in texts:
                for part, word in zip(rest, words, strict=False):
                    text = (text.rstrip() + word[2:] if word.startswith("##") else text + word) + part
                answers.append(text)
        return answers
