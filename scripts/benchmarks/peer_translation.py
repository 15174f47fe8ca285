"""Translators as tutorials and the textbook train them, on our tokens of Multi30k: `MODEL BATCHES`."""

import json
import sys
from time import perf_counter

import torch
import torch.nn.functional as F
from torch import Tensor, nn

import datamodules
from datamodules.text.vocabulary import BOS, PAD

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
D, BATCH, STEPS = 256, 128, 32


class Tutorial(nn.Module):
    """`nn.Transformer`, 3 + 3 layers."""

    def __init__(self, source_vocab_size: int, vocab_size: int) -> None:
        super().__init__()
        self.source, self.target, self.places = (nn.Embedding(n, D) for n in (source_vocab_size, vocab_size, 128))
        self.transformer, self.head = nn.Transformer(D, 4, 3, 3, 512, batch_first=True), nn.Linear(D, vocab_size)

    def forward(self, source: Tensor, inputs: Tensor) -> Tensor:
        S, T = source.shape[1], inputs.shape[1]
        features = self.transformer(
            F.dropout(self.source(source) + self.places.weight[:S], 0.1),
            F.dropout(self.target(inputs) + self.places.weight[:T], 0.1),
            tgt_mask=torch.ones(T, T, dtype=torch.bool, device=DEVICE).triu(1),
            src_key_padding_mask=source == PAD,
            tgt_key_padding_mask=inputs == PAD,
            memory_key_padding_mask=source == PAD,
        )
        return self.head(features)


class Textbook(nn.Module):
    """Two GRUs of two layers, with the encoder's last output as the context, or with additive attention."""

    def __init__(self, source_vocab_size: int, vocab_size: int, attends: bool) -> None:
        super().__init__()
        self.source, self.target = nn.Embedding(source_vocab_size, D), nn.Embedding(vocab_size, D)
        self.encoder, self.decoder = (nn.GRU(inputs, D, 2, dropout=0.2) for inputs in (D, 2 * D))
        self.key, self.query, self.score = (nn.Linear(D, width, bias=False) for width in (D, D, 1))
        self.head, self.attends = nn.Linear(D, vocab_size), attends

    def forward(self, source: Tensor, inputs: Tensor) -> Tensor:
        encoded, state = self.encoder(self.source(source.T))
        embedded = self.target(inputs.T)
        if not self.attends:
            outputs, _ = self.decoder(torch.cat([embedded, encoded[-1].expand_as(embedded)], 2), state)
            return self.head(outputs).transpose(0, 1)
        encoded, steps = encoded.transpose(0, 1), []
        for x in embedded:
            scores = self.score(torch.tanh(self.key(encoded) + self.query(state[-1])[:, None])).mT
            weights = F.dropout(scores.masked_fill(source[:, None] == PAD, -1e6).softmax(2), 0.2)
            output, state = self.decoder(torch.cat([x, (weights @ encoded)[:, 0]], 1)[None], state)
            steps.append(output)
        return self.head(torch.cat(steps)).transpose(0, 1)


def main(name: str, batches: str) -> dict[str, float]:
    data = datamodules.Multi30k()
    sizes = data.codec.sizes()
    net = (Tutorial(**sizes) if name == "Transformer" else Textbook(**sizes, attends=name == "Bahdanau")).to(DEVICE)
    optimizer, tokens = torch.optim.Adam(net.parameters(), 5e-4), 0
    rows = torch.randperm(data.size("train"), generator=torch.Generator().manual_seed(0)).split(BATCH)[: int(batches)]
    ready = [[side[each] for side in data.sentences("train")] for each in rows]
    if name != "Transformer":
        ready = [[F.pad(side, (0, STEPS - side.shape[1])) for side in pair] for pair in ready]
    start = perf_counter()
    for pair in ready:
        source, target = (side.to(DEVICE) for side in pair)
        logits = net(source, F.pad(target[:, :-1], (1, 0), value=BOS))
        optimizer.zero_grad()
        F.cross_entropy(logits.flatten(0, 1), target.flatten(), ignore_index=PAD).backward()
        nn.utils.clip_grad_norm_(net.parameters(), 1)
        optimizer.step()
        tokens += int((target != PAD).sum())
    return {"rate": tokens / (perf_counter() - start)}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
