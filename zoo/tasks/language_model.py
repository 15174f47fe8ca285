"""Language modelling: each token from those before it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, ClassVar

import torch
from torch import Tensor

from datamodules import TextCodec
from datamodules.errors import require
from datamodules.text.corpus import Windows
from datamodules.text.files import tidy
from zoo.layers.decoding import Decoding, decode
from zoo.tasks import saved
from zoo.tasks.scored import chunks_of
from zoo.tasks.tally import from_all_processes
from zoo.tasks.writer import NEVER_WRITTEN, Writer, heat_map

LENGTH = 100  # tokens that `predict` writes by default
SHOWN, PREFIX, SAMPLE = 3, 20, 60  # samples in the report, and the tokens that each reads and writes


class LanguageModel(Writer):
    """Trains `self.net`, which maps `(B, T)` tokens and a state to `(B, T, D)` features and the next state.

    A state is a list of tensors with a row for each text. An empty list, or zeros, stands for a text's start.
    """

    codec_type = TextCodec
    monitor = ("val/perplexity", "min")
    default_sizes: ClassVar[dict[str, int]] = {"vocab_size": 256}
    carries_state: ClassVar[bool] = True  # from one training batch to the next, where the text goes on

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        # Each entry holds the places in the text where some rows ended, then their state there.
        self._arriving: list[list[Tensor]] = []
        self._leaving: list[list[Tensor]] = []
        self._example: Tensor | None = None

    def forward(self, tokens: Tensor) -> Tensor:
        """`(B, T, V)` logits for the token after each."""
        return self.net.head(self.net(tokens)[0])

    # Training

    def step(self, batch: Any) -> tuple[int, dict[str, Tensor]]:
        x, y, starts = Windows(*batch)
        if starts is None or not self.carries_state:
            features, _ = self.net(x)
        else:
            features, state = self.net(x, self._state_at(starts))
            self._leaving.append([starts + x.shape[1], *(part.detach() for part in state)])
        return self.loss(features.flatten(0, 1), y.flatten())

    def _state_at(self, starts: Tensor) -> list[Tensor]:
        """States are found by their place in the text, so a batch may be shared among processes or cut into parts."""
        if not self._arriving:
            return []
        ends, *state = (torch.cat(parts).to(starts.device) for parts in zip(*self._arriving, strict=True))
        found, rows = (starts[:, None] == ends).max(1)
        return [part[rows] * found.view(-1, *[1] * (part.ndim - 1)) for part in state]

    def on_train_epoch_start(self) -> None:
        super().on_train_epoch_start()
        self._leaving = []

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> None:
        self._arriving, self._leaving = self._leaving, []

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        own = [[part.cpu() for part in entry] for entry in self._leaving]
        saved.section(checkpoint)["carried"] = [e for each in from_all_processes(self.trainer, own) for e in each]

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        self._leaving = saved.section(checkpoint).get("carried", [])

    # Validation and testing

    def start_evaluation(self) -> None:
        super().start_evaluation()
        self._example = None

    def evaluation_step(self, batch: Any) -> None:
        self.count_tokens(self.net(batch[0])[0], batch[1])
        if self._example is None:
            self._example = batch[0][:SHOWN, 1 : PREFIX + 1].clone()

    def finish_evaluation(self, split: str) -> None:
        scores = self.token_scores()
        scores["samples"] = scores.pop("tokens")
        self.log_scores(split, scores)

    def attention(self, tokens: Tensor) -> Tensor | None:
        """`(T, T)`: how much each of T tokens attends to each, if the architecture attends at all."""
        return None

    def findings(self) -> dict[str, Any]:
        if self._example is None or self.codec is None:
            return {}
        vocabulary, x = self.fitted_codec.vocabulary, self._example.to(self.device)
        ways = Decoding(length=SAMPLE), Decoding(length=SAMPLE, temperature=0.8, seed=0)
        with self.evaluating():
            columns = zip(x.tolist(), *(self.write(x, way) for way in ways), strict=True)
            weights = self.attention(x[0, :-1])
        found: dict[str, Any] = {"samples": [[vocabulary.decode(tokens) for tokens in row] for row in columns]}
        if weights is not None:
            tokens = vocabulary.pieces(x[0, : len(weights) + 1].tolist())
            found["heat_maps"] = [heat_map(weights, tokens[1:], tokens[:-1])]
        return found

    # Prediction

    def write(self, x: Tensor, decoding: Decoding) -> list[list[int]]:
        """The tokens that follow each row of `(B, T)` tokens."""

        def step(tokens: Tensor, state: list[Tensor], memory: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
            features, state = self.net(tokens[:, None], state)
            return self.net.head(features[:, 0]), state

        state = self.net(x[:, :-1])[1] if x.shape[1] > 1 else []
        limits = torch.full_like(x[:, 0], decoding.length or LENGTH)
        return decode(step, x[:, -1], limits, decoding, state, banned=NEVER_WRITTEN)

    def predict_step(self, batch: Any) -> Tensor:
        return self(batch[0]).argmax(2)

    def predict(self, inputs: Iterable[str], **decoding: Any) -> list[str]:
        """Each prefix with its continuation. The options are those of `zoo.layers.Decoding`."""
        vocabulary, way = self.fitted_codec.vocabulary, self.decoding.but(**decoding)
        prefixes, batches = list[str](), defaultdict(list)
        for number, (given,) in enumerate(chunks_of(inputs, 1)):
            prefixes.append(prefix := tidy(given) if vocabulary.kind == "char" else tidy(given).rstrip(" "))
            empty = not "".join(vocabulary.cut(prefix)).strip()
            require(not empty, f"The prefix {given!r} holds no token to go on from.\nGive some text.")
            x = vocabulary.encode(prefix)  # prefixes of one length share a batch, unless each has draws of its own
            batches[number if way.samples else len(x)].append((number, x))
        for batch in (some for alike in batches.values() for some in chunks_of(alike)):
            numbers, rows = zip(*batch, strict=True)
            own = way if way.seed is None else way.but(seed=way.seed + numbers[0])
            with self.evaluating():
                written = self.write(torch.tensor(rows, device=self.device), own)
            for number, tokens in zip(numbers, written, strict=True):
                pieces = vocabulary.cut(prefixes[number])
                prefixes[number] += vocabulary.join(pieces + vocabulary.pieces(tokens))[len(vocabulary.join(pieces)) :]
        return prefixes
