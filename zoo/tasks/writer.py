"""What language models and translators share: a loss over tokens, and a way to choose them."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from datamodules.errors import require
from datamodules.text.vocabulary import BOS, PAD, UNK
from zoo.layers.decoding import Decoding
from zoo.tasks.scored import Scored

NEVER_WRITTEN = (PAD, UNK, BOS)
LOGITS_AT_ONCE = 2**24  # in evaluation, and in training on a CPU, where more would outgrow its cache


class Writer(Scored):
    """Predicts tokens. Its network gives features, and `net.head` turns only those that are needed into logits.

    Args:
        vocab_size: The number of tokens that can be predicted. Taken from the data if not given.
        label_smoothing: The share of each training label that is spread over all tokens.
    """

    net: Any
    default_clip = 1.0
    decoding = Decoding()  # what `predict` does unless told otherwise

    def __init__(self, vocab_size: int | None = None, label_smoothing: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require(0 <= label_smoothing < 1, f"label_smoothing is a share from 0 to below 1, not {label_smoothing}.")
        self.vocab_size, self.label_smoothing = self._size("vocab_size", vocab_size), label_smoothing

    def loss(self, features: Tensor, y: Tensor) -> tuple[int, dict[str, Tensor]]:
        """The result of a training step, from `(N, D)` features and their N tokens."""
        rows = max(1, LOGITS_AT_ONCE // self.vocab_size) if y.is_cpu else len(y)
        losses = [
            F.cross_entropy(self.net.head(part), tokens, reduction="sum", label_smoothing=self.label_smoothing)
            for part, tokens in zip(features.split(rows), y.split(rows), strict=True)
        ]
        return len(y), {"loss": torch.stack(losses).sum() / len(y)}

    def count_tokens(self, features: Tensor, y: Tensor) -> None:
        """Add the plain cross-entropy of every token but padding to the evaluation."""
        real, rows = y != PAD, max(1, LOGITS_AT_ONCE // self.vocab_size)
        for part, tokens in zip(features[real].split(rows), y[real].split(rows), strict=True):
            self._evaluation.add(len(tokens), {"loss": F.cross_entropy(self.net.head(part).float(), tokens)})

    def token_scores(self) -> dict[str, float]:
        """The `loss`, `perplexity` and number of `tokens`, over all processes."""
        means = self._evaluation.means(self.trainer)
        perplexity = torch.tensor(means["loss"], dtype=torch.float64).exp().item()
        return {"loss": means["loss"], "perplexity": perplexity, "tokens": means["samples"]}


def heat_map(weights: Tensor, rows: Sequence[str], columns: Sequence[str]) -> dict[str, Any]:
    """Attention weights with a token for each row and column, as plain data for the report."""

    def labels(tokens: Sequence[str]) -> list[str]:
        return ["<eos>" if token == "\n" else token.strip() or "\u2423" for token in tokens]

    return {"rows": labels(rows), "columns": labels(columns), "weights": weights.double().round(decimals=3).tolist()}
