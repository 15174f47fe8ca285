"""Sequence to sequence: one GRU sums a sentence up, and another writes from that (Cho et al. 2014).

arxiv.org/abs/1406.1078. The encoder's last state starts the decoder and is its context at every step. As in the paper,
the output layer sees the state, the context and the last token; the textbook's sees the state alone.
"""

from typing import Any

import torch
from torch import Tensor

from datamodules.text.vocabulary import PAD
from zoo.layers import Dense, Dropout, TokenEmbedding
from zoo.layers.embedding import token_head
from zoo.layers.recurrent import Recurrent, RecurrentEncoder
from zoo.layers.unrolled import FastGRU
from zoo.tasks.translator import EncoderDecoder, Translator


class Seq2SeqNetwork(EncoderDecoder):
    """The memory is the `(B, hidden)` context, and the state the decoder's."""

    def __init__(
        self, sizes: tuple[int, int], embedding: int, hidden: int, layers: int, dropout: float, bidirectional: bool
    ) -> None:
        super().__init__()
        self.source_embedding, self.target_embedding = (TokenEmbedding(size, embedding) for size in sizes)
        self.encoder = RecurrentEncoder(FastGRU, embedding, hidden, layers, dropout, bidirectional)
        self.decoder = Recurrent(FastGRU, embedding + hidden, hidden, layers, dropout)
        self.readout = Dense(embedding + 2 * hidden, embedding)
        self.head = token_head(embedding, self.target_embedding, tied=True)
        self.dropout = Dropout(dropout)

    def encode(self, source: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        _, final = self.encoder(self.source_embedding(source), source != PAD)
        return [final], [final[:, -1]]

    def decode(self, tokens: Tensor, state: list[Tensor], memory: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        x = self.dropout(self.target_embedding(tokens))
        states, contexts, state = self.run(x, state, memory)
        return self.dropout(self.readout(torch.cat([x, self.dropout(states), contexts], 2))), state

    def run(self, x: Tensor, state: list[Tensor], memory: list[Tensor]) -> tuple[Tensor, Tensor, list[Tensor]]:
        """The decoder's `(N, T, hidden)` outputs for embedded tokens, each step's context, and the last state."""
        N, T, _ = x.shape
        contexts = memory[0].repeat_interleave(N // len(memory[0]), 0)[:, None].expand(N, T, -1)
        states, state = self.decoder(torch.cat([x, contexts], 2), state)
        return states, contexts, state


class Seq2Seq(Translator):
    """A translator of two GRUs, with one vector between them.

    Args:
        embedding: The width of a token's vector. The target's table is also the output layer.
        hidden: The width of the states.
        layers: Of the encoder, and of the decoder.
        dropout: The share of embeddings and outputs that is dropped in training.
        bidirectional: Read the source from both ends, with half the width each. The textbook reads it one way.
    """

    network: type[Seq2SeqNetwork] = Seq2SeqNetwork

    def __init__(
        self,
        embedding: int = 256,
        hidden: int = 512,
        layers: int = 1,
        dropout: float = 0.2,
        bidirectional: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        sizes = self.source_vocab_size, self.vocab_size
        self.net = self.network(sizes, embedding, hidden, layers, dropout, bidirectional)
