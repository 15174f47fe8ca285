"""From a model of the next token to whole sequences. Greedy search and sampling are beams of one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from datamodules.errors import require

# Takes each hypothesis's last token, its state and its sentence's memory. Gives `(N, V)` logits and the new state.
Step = Callable[[Tensor, list[Tensor], list[Tensor]], tuple[Tensor, list[Tensor]]]


@dataclass(frozen=True)
class Decoding:
    """How tokens are chosen. Any of `temperature`, `top_k` and `top_p` turns search into sampling.

    Args:
        beam: Hypotheses kept at each step; 1 is greedy.
        length_penalty: Finished hypotheses are ranked by `log P / length ** length_penalty`.
        temperature: Divides the logits.
        top_k: Draw from so many of the likeliest tokens.
        top_p: Draw from the fewest tokens that together have this probability.
        length: The most tokens to write, instead of the model's own limit.
        seed: Of the draws. With None they come from torch's generator.
    """

    beam: int = 1
    length_penalty: float = 0.75
    temperature: float | None = None
    top_k: int | None = None
    top_p: float | None = None
    length: int | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        for name in ("beam", "temperature", "top_k", "top_p", "length"):
            value = getattr(self, name)
            require(value is None or value > 0, f"{name} must be above 0, not {value}. For greedy search use beam 1.")
        require(self.length_penalty >= 0 and (self.top_p or 1) <= 1, "length_penalty is from 0, and top_p up to 1.")
        require(self.beam == 1 or not self.samples, "Choose beam search or sampling, not both.")

    @property
    def samples(self) -> bool:
        """Whether tokens are drawn at random."""
        return bool(self.temperature or self.top_k or self.top_p)

    def but(self, **options: Any) -> "Decoding":
        """With these options changed. One of sampling also ends beam search."""
        sampling = any(options.get(name) for name in ("temperature", "top_k", "top_p"))
        return replace(self, **{"beam": 1 if sampling else self.beam} | options)

    def chances(self, logits: Tensor) -> Tensor:
        """`(N, V)`: the probabilities that a token is drawn with."""
        chances, tokens = (logits / (self.temperature or 1)).softmax(1).sort(1, descending=True)
        if self.top_k:
            chances[:, self.top_k :] = 0
        if self.top_p:
            chances *= chances.cumsum(1) - chances < self.top_p * chances.sum(1, keepdim=True)
        return chances.scatter(1, tokens, chances / chances.sum(1, keepdim=True))


@torch.no_grad()
def decode(
    step: Step,
    first: Tensor,
    limits: Tensor,
    decoding: Decoding,
    state: Sequence[Tensor] = (),
    memory: Sequence[Tensor] = (),
    end: int = -1,
    banned: Sequence[int] = (),
) -> list[list[int]]:
    """For each of B sentences, the tokens that follow `first`, up to `end`, which is left out, or to its limit.

    `state` has a row for each hypothesis and follows the beam. `memory` has one for each sentence, and is not copied.
    """
    k, alpha, device = decoding.beam, decoding.length_penalty, first.device
    generator = None if decoding.seed is None else torch.Generator(device).manual_seed(decoding.seed)
    results: list[list[int]] = [[] for _ in first]
    sentences, tokens, state, memory = torch.arange(len(first), device=device), first, list(state), list(memory)
    written = first.new_empty(len(first), 0)  # (B·n, length), for the n hypotheses of each sentence
    scores = torch.zeros(len(first), 1, device=device)  # (B, n): their log P
    best, finished = torch.full_like(scores[:, 0], -math.inf), torch.zeros_like(first)
    while len(sentences):
        logits, state = step(tokens, state, memory)
        (B, n), V, length = scores.shape, logits.shape[1], written.shape[1] + 1
        log_p = logits.float().log_softmax(1)
        log_p[:, list(banned)] = -math.inf
        if decoding.samples:
            choices = decoding.chances(log_p).multinomial(1, generator=generator)
        else:  # the best k of all n·V extensions
            scores, choices = log_p.view(B, n, V).add_(scores[:, :, None]).flatten(1).topk(min(k, n * V))
        tokens, parents = choices % V, choices // V + n * torch.arange(B, device=device)[:, None]
        written = torch.cat([written[parents], tokens[:, :, None]], 2)

        # Set the finished ones aside.
        ended = (tokens == end) | (limits <= length)[:, None]
        top, which = (scores / length**alpha).masked_fill(~ended, -math.inf).max(1)
        better = top > best
        for sentence, row in zip(sentences[better].tolist(), written[better, which[better]].tolist(), strict=True):
            results[sentence] = row[:-1] if row[-1] == end else row
        best, finished = best.maximum(top), finished + (ended & scores.isfinite()).sum(1)
        scores = scores.masked_fill(ended, -math.inf)

        # A sentence is done when no hypothesis can win, or when k have finished and none of the others leads.
        lead = scores.amax(1)
        going = (lead / limits**alpha > best) & ((finished < k) | (lead / length**alpha > best))
        if not going.all():
            kept = (sentences, limits, scores, best, finished, tokens, parents, written, *memory)
            sentences, limits, scores, best, finished, tokens, parents, written, *memory = (x[going] for x in kept)
        if k > 1 or len(sentences) < B:
            state = [part.index_select(0, parents.flatten()) for part in state]
        tokens, written = tokens.flatten(), written.flatten(0, 1)
    return results
