from itertools import product

import pytest
import torch

from datamodules import UserError
from zoo.layers import Decoding, decode

V, END = 4, 0
TABLE = 2 * torch.randn(997, V, generator=torch.Generator().manual_seed(0))


def step(tokens, state, memory):
    """Logits that depend on the sentence and on all tokens so far."""
    history = (5 * state[0] + tokens + 1) % len(TABLE)
    sentence = memory[0].repeat_interleave(len(tokens) // len(memory[0]))
    return TABLE[(history + sentence) % len(TABLE)], [history]


def search(sentences, limit=4, **options):
    zeros, limits = torch.zeros(len(sentences), dtype=torch.long), torch.full([len(sentences)], limit)
    return decode(step, zeros, limits, Decoding(**options), [zeros], [torch.tensor(sentences)], END)


def log_p(sentence, tokens):
    """After each of the tokens, and before the first."""
    state, rows = [torch.tensor([0])], []
    for token in (0, *tokens):
        logits, state = step(torch.tensor([token]), state, [torch.tensor([sentence])])
        rows.append(logits[0].log_softmax(0))
    return torch.stack(rows)


@pytest.mark.parametrize("penalty", [0, 0.75, 2])
def test_a_wide_beam_is_exhaustive_search(penalty):
    def rank(sentence, words):
        tokens = (*words, END)[:4]
        return log_p(sentence, tokens)[range(len(tokens)), tokens].sum() / len(tokens) ** penalty

    every = [list(words) for length in range(5) for words in product(range(1, V), repeat=length)]
    best = [max(every, key=lambda words: rank(sentence, words)) for sentence in range(6)]
    assert search(range(6), beam=V**4, length_penalty=penalty) == best


def test_a_beam_of_one_is_greedy_and_a_wider_one_finds_other_sentences():
    greedy = search(range(20), limit=8)
    for sentence, words in enumerate(greedy):
        assert log_p(sentence, words).argmax(1).tolist()[:8] == [*words, END][:8]
    assert search(range(20), limit=8, beam=3) != greedy
    assert search(range(20), limit=8, top_k=1) == search(range(20), limit=8, top_p=1e-6) == greedy


@pytest.mark.parametrize("beam", [1, 2, 3])
def test_a_sentence_does_not_depend_on_its_batch(beam):
    assert search(range(20), limit=9, beam=beam) == [search([each], limit=9, beam=beam)[0] for each in range(20)]


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({"temperature": 0.5}, [1, 25, 9, 1]),
        ({"top_k": 2}, [0, 5, 3, 0]),
        ({"top_p": 0.6}, [0, 5, 3, 0]),
        ({"top_k": 2, "top_p": 0.6}, [0, 1, 0, 0]),
    ],
)
def test_samples_follow_their_distribution(options, weights):
    def fixed(tokens, state, memory):
        return torch.tensor([0.1, 0.5, 0.3, 0.1]).log().expand(len(tokens), -1), state

    ones, before = torch.ones(4000, dtype=torch.long), torch.get_rng_state()
    drawn = torch.tensor(decode(fixed, ones, ones, Decoding(seed=0, **options)))[:, 0]
    assert (drawn.bincount(minlength=4) / 4000).tolist() == pytest.approx(
        [w / sum(weights) for w in weights], abs=0.025
    )
    assert torch.get_rng_state().equal(before)


@pytest.mark.parametrize("options", [{"beam": 0}, {"top_p": 1.5}, {"temperature": 0}, {"beam": 2, "top_k": 3}])
def test_senseless_options_are_refused(options):
    with pytest.raises(UserError):
        Decoding(**options)
