"""From an encoder's features to a label for each position, or for the whole sequence."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from datamodules.text.vocabulary import PAD
from zoo.layers.dense import Dense
from zoo.layers.dropout import Dropout

# From (B, T, D) features and their (B, T) mask to (B, D).
SEQUENCE_POOLINGS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "mean": lambda x, mask: (x * mask[:, :, None]).sum(1) / mask.sum(1, keepdim=True),
    "max": lambda x, mask: x.masked_fill(~mask[:, :, None], -torch.inf).max(1).values,
    "first": lambda x, mask: x[:, 0],
}


class Labeller(nn.Module):
    """Gives `(B, T, K)` logits, or `(B, K)` once `pooling` names one. Without a mask, PAD tokens are the padding."""

    def __init__(self, encoder: nn.Module, width: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.encoder, self.dropout, self.head = encoder, Dropout(dropout), Dense(width, classes)
        self.pooling: str | None = None

    def features(self, values: Tensor, mask: Tensor, letters: Tensor | None = None) -> Tensor:
        """What the head is given."""
        x = self.encoder(values, mask) if letters is None else self.encoder(values, mask, letters)
        return SEQUENCE_POOLINGS[self.pooling](x, mask) if self.pooling else x

    def forward(self, values: Tensor, mask: Tensor | None = None, letters: Tensor | None = None) -> Tensor:
        if mask is None:
            mask = values != PAD if values.ndim == 2 else torch.ones_like(values[:, :, 0], dtype=torch.bool)
        return self.head(self.dropout(self.features(values, mask, letters)))
