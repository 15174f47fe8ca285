"""What the recurrent language models share: everything but the recurrence."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from datamodules.errors import require
from zoo.layers import Dropout, TokenEmbedding
from zoo.layers.embedding import OneHot, token_head
from zoo.tasks.language_model import LanguageModel


class RecurrentNetwork(nn.Module):
    """Tokens as vectors, then a recurrent core, with dropout on either side of it."""

    def __init__(self, embedding: nn.Module, core: nn.Module, head: nn.Module, dropout: float) -> None:
        super().__init__()
        self.embedding, self.core, self.head, self.dropout = embedding, core, head, Dropout(dropout)

    def forward(self, tokens: Tensor, state: Sequence[Tensor] = ()) -> tuple[Tensor, list[Tensor]]:
        x = self.embedding(tokens)
        features, after = self.core(x if isinstance(self.embedding, OneHot) else self.dropout(x), state)
        return self.dropout(features), after


class RecurrentLM(LanguageModel):
    """A language model around the `core` that an architecture gives.

    Args:
        hidden: The width of the state.
        layers: Recurrent layers, one above the other.
        embedding: The width of a token's vector; 0 for one-hot input, as in the textbook.
        dropout: The share of the embedding and of each layer's output that is dropped in training.
        tied: Use the embedding's weights for the output layer too.
    """

    def __init__(
        self,
        hidden: int = 256,
        layers: int = 1,
        embedding: int = 64,
        dropout: float = 0.1,
        tied: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        require(min(hidden, layers, embedding + 1) >= 1, "hidden and layers must be at least 1, and embedding 0.")
        table = TokenEmbedding(self.vocab_size, embedding) if embedding else OneHot(self.vocab_size)
        core = self.core(table.embedding_dim, hidden, layers, dropout)
        self.net = RecurrentNetwork(table, core, token_head(hidden, table, tied), dropout)

    def core(self, inputs: int, hidden: int, layers: int, dropout: float) -> nn.Module:
        """The layers that map `(B, T, inputs)` and a state to `(B, T, hidden)` and the next state."""
        raise NotImplementedError
