"""Sequences of unequal length: stored end to end, and padded a batch at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor

from datamodules.batches import IGNORED


class Padded(NamedTuple):
    """What a network for sequences takes, as its arguments."""

    values: Tensor  # (B, T) tokens, or (B, T, D) vectors; zeros fill the rest of a row
    mask: Tensor  # (B, T): True before the padding
    letters: Tensor | None = None  # (B, T, L): the bytes of each token's word

    @property
    def device(self) -> torch.device:
        """Where it is."""
        return self.values.device

    def to(self, device: Any) -> "Padded":
        """The same on another device."""
        return Padded._make(each if each is None else each.to(device) for each in self)

    def rows(self, rows: Any) -> "Padded":
        """Some rows, without the padding that they all have."""
        length = int(self.mask[rows].sum(1).max())
        return Padded._make(each if each is None else each[rows, :length] for each in self)


class Labelled(NamedTuple):
    """A batch of sequences."""

    x: Padded
    y: Tensor  # (B,); in tagging (B, T), with a word's tag at its first token and IGNORED elsewhere
    texts: Sequence[str] = ()  # in validation and test, what each label belongs to

    def loss_terms(self) -> int:
        """The number of terms that the loss is a mean of."""
        return int((self.y != IGNORED).sum())


@dataclass(eq=False)
class Sequences:
    """Encoded sequences, with N tokens or vectors in all."""

    values: Tensor  # (N,) or (N, D)
    lengths: Tensor
    cut: int = 0  # how many inputs were too long
    letters: Tensor | None = None  # (N, L)
    firsts: Tensor | None = None  # (N,): in tagging, True at each word's first token

    @cached_property
    def _starts(self) -> Tensor:
        return self.lengths.cumsum(0) - self.lengths

    def places(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Where the tokens of some rows are among the N, and their mask: both `(B, T)`."""
        steps = torch.arange(int(self.lengths[rows].max()))
        mask = steps < self.lengths[rows, None]
        return (self._starts[rows, None] + steps) * mask, mask

    def __getitem__(self, rows: Tensor) -> Padded:
        places, mask = self.places(rows)
        values = self.values[places] * mask[:, :, None] if self.values.ndim == 2 else self.values[places].long() * mask
        return Padded(values, mask, None if self.letters is None else self.letters[places] * mask[:, :, None])

    def whole(self) -> Padded:
        """All rows as one batch."""
        return self[torch.arange(len(self.lengths))]
