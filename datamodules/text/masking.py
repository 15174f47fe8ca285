"""Windows of running text with tokens hidden, for BERT to guess."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from datamodules.batches import IGNORED, Key
from datamodules.text.codec import MaskedCodec
from datamodules.text.wordpieces import SPECIALS, WordPieces

CHOSEN = 0.15  # of the tokens
MASKED, REPLACED = 0.8, 0.1  # of the chosen; the rest stay as they are


class Masked(NamedTuple):
    """A batch for pretraining. A row is `[CLS] text [SEP]`, or `[CLS] first part [SEP] second part [SEP]`."""

    x: Tensor  # (B, T)
    y: Tensor  # (B, T): the true token where one was chosen, and IGNORED elsewhere
    segments: Tensor  # (B, T): 1 in a second part
    is_random: Tensor  # (B,): 1 where the second part was taken from another place

    def loss_terms(self) -> int:
        """The number of terms that the loss is a mean of."""
        return int((self.y != IGNORED).sum())


def masked_windows(codec: MaskedCodec, tokens: np.ndarray, indices: Tensor, key: Key | None) -> Masked:
    """In training each epoch has its own offset and draws. Held-out windows get the same draws in any batch."""
    length = min(codec.span, len(tokens))
    offset = np.random.default_rng([*key[:2], 1]).integers(length) if key else 0
    starts = np.minimum(offset + indices.numpy() * length, len(tokens) - length)[:, None]
    draws = np.stack([np.random.default_rng([*(key or ()), i]).random((4, length + 3)) for i in indices.tolist()], 1)
    places, (cls, sep) = np.arange(length + 2 + codec.next_sentence) - 1, codec.vocabulary.frame
    part, chance, elsewhere = draws[0, :, :3].T[:, :, None]
    gap = ((0.25 + part / 2) * length).astype(int) if codec.next_sentence else np.full_like(starts, length)
    second, is_random = places > gap, (chance < 0.5) & codec.next_sentence
    others = (starts + length + (elsewhere * max(0, len(tokens) - 2 * length)).astype(int)) % len(tokens)
    x = tokens.take(np.where(second & is_random, others, starts) + places - second, mode="wrap").astype(np.int64)
    x[places == gap], x[:, :1], x[:, -1:] = sep, cls, sep
    hidden, y = hide(x, codec.vocabulary, draws[1:, :, : len(places)])
    return Masked(*(torch.from_numpy(each).long() for each in (hidden, y, second, is_random[:, 0])))


def hide(x: np.ndarray, vocabulary: WordPieces, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The network's input and its labels, from `(B, T)` tokens and three uniform draws for each."""
    order, fate, other = draws
    specials = [vocabulary.number(token) for token in SPECIALS]
    is_text = ~np.isin(x, specials)
    wanted = np.maximum(1, np.round(CHOSEN * is_text.sum(1, keepdims=True)))
    chosen = is_text & ((order + ~is_text).argsort(1).argsort(1) < wanted)
    texts = np.delete(np.arange(len(vocabulary)), specials)
    stand_ins = np.where(fate < MASKED, vocabulary.number("[MASK]"), texts[(other * len(texts)).astype(int)])
    return np.where(chosen & (fate < MASKED + REPLACED), stand_ins, x), np.where(chosen, x, IGNORED)
