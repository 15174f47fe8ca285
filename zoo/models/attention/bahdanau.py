"""Translation with attention: at each step the decoder chooses its context from all of the encoder's outputs.

Bahdanau, Cho and Bengio 2014, arxiv.org/abs/1409.0473. The output layer is linear where the paper has maxout.
"""

from typing import Any

import torch
from torch import Tensor, nn

from datamodules.text.vocabulary import PAD
from zoo.layers import AdditiveAttention
from zoo.models.recurrent.seq2seq import Seq2Seq, Seq2SeqNetwork


class BahdanauNetwork(Seq2SeqNetwork):
    """The memory is the encoder's outputs as keys and as values, and their mask."""

    def __init__(self, sizes: tuple[int, int], embedding: int, hidden: int, *others: Any) -> None:
        super().__init__(sizes, embedding, hidden, *others)
        self.attention = AdditiveAttention(hidden, hidden, -(-hidden // 2))

    def encode(self, source: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        outputs, final = self.encoder(self.source_embedding(source), mask := source != PAD)
        return [final], [self.attention.key(outputs), outputs, mask[:, None]]

    def run(self, x: Tensor, state: list[Tensor], memory: list[Tensor]) -> tuple[Tensor, Tensor, list[Tensor]]:
        states, contexts = [], []
        for token in x.split(1, 1):
            queries = state[0][:, -1].unflatten(0, (len(memory[0]), -1))  # (B, n, hidden): the top layer's last state
            context = self.attention(queries, *memory).view(len(x), 1, -1)
            output, state = self.decoder(torch.cat([token, context], 2), state)
            states.append(output)
            contexts.append(context)
        return torch.cat(states, 1), torch.cat(contexts, 1), state


class Bahdanau(Seq2Seq):
    """A translator of two GRUs, with additive attention between them."""

    network = BahdanauNetwork

    def attention_layer(self) -> nn.Module:
        return self.net.get_submodule("attention")
