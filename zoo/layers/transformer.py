"""The Transformer's block."""

from torch import Tensor, nn

from zoo.layers.attention import MultiHeadAttention
from zoo.layers.dense import Dense


class TransformerBlock(nn.Module):
    """Attention, then two dense layers, over `(B, T, D)`. Each has LayerNorm before it and a shortcut around it."""

    def __init__(self, width: int, heads: int, hidden: int, dropout: float = 0.0, eps: float = 1e-5) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(width, eps)
        self.attention = MultiHeadAttention(width, heads)
        self.feed_forward_norm = nn.LayerNorm(width, eps)
        self.feed_forward = nn.Sequential(Dense(width, hidden), nn.GELU(), Dense(hidden, width))
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.dropout(self.attention(self.attention_norm(x)))
        return x + self.dropout(self.feed_forward(self.feed_forward_norm(x)))
