"""What a word's letters say about it, known or not."""

import torch.nn.functional as F
from torch import Tensor, nn

from zoo.layers.dense import Dense

LETTER_WIDTH, REACH = 24, 4


class SpellingCNN(nn.Module):
    """From `(N, L)` bytes, padded with zeros, to each filter's best match among a word's runs of four bytes."""

    def __init__(self, filters: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(256, LETTER_WIDTH, padding_idx=0)
        self.filters = Dense(REACH * LETTER_WIDTH, filters)

    def forward(self, letters: Tensor) -> Tensor:
        runs = self.embedding(F.pad(letters, (0, REACH - 1)).unfold(1, REACH, 1).long()).flatten(2)
        return (self.filters(runs) * (letters != 0)[:, :, None]).max(1).values.relu()
