from pathlib import Path

import pytest
import torch

from datamodules import TextFile, WordPieces
from datamodules.batches import IGNORED

CLS, SEP, MASK = 2, 3, 4


def corpus(next_sentence=False, **options):
    """Every word comes once, so that a token tells its place."""
    words = tuple(f"w{i}" for i in range(30_000))
    Path("text.txt").write_text(" ".join(words))
    data = TextFile("text.txt", steps=42 + next_sentence, seed=0, **options)
    data.dictate({"vocabulary": WordPieces(tokens=WordPieces().tokens + words), "next_sentence": next_sentence})
    return data


def whole(loader):
    x, y, segments, is_random = map(torch.cat, zip(*loader, strict=True))
    return x, y, y.where(y != IGNORED, x), segments, is_random


def test_15_percent_are_chosen_and_meet_their_fates_80_10_10():
    x, y, text, *_ = whole(corpus().train_dataloader())
    chosen = y != IGNORED
    assert chosen.sum(1).unique().tolist() == [6]
    assert (x[:, 0].unique().tolist(), x[:, -1].unique().tolist()) == ([CLS], [SEP])
    assert (text[:, 1:-1].diff() == 1).all()
    masked, kept = (x[chosen] == MASK).double().mean(), (x == y)[chosen].double().mean()
    assert (masked, kept) == (pytest.approx(0.8, abs=0.02), pytest.approx(0.1, abs=0.02))
    assert x[chosen].min() == MASK, "a stand-in is never a special token"


def test_each_epoch_draws_anew_and_held_out_masks_do_not_depend_on_the_batch():
    loader = corpus().train_dataloader()
    first, second = (set(whole(loader)[1].flatten().tolist()) for _ in range(2))
    assert len(first & second) < len(first) / 4
    assert whole(corpus(batch_size=5).val_dataloader())[0].equal(whole(corpus().val_dataloader())[0])


def test_half_of_the_second_parts_follow_their_first():
    *_, text, segments, is_random = whole(corpus(next_sentence=True).train_dataloader())
    rows, second = torch.arange(len(text)), segments.argmax(1)
    assert (text[rows, second - 1] == SEP).all()
    assert (text[rows, second] != text[rows, second - 2] + 1).equal(is_random.bool())
    assert is_random.double().mean() == pytest.approx(0.5, abs=0.07)


def test_wordpieces_are_the_same_in_every_run_and_keep_any_script():
    text = ["the lower, the slower; 自注意力 Привет naïve"] * 3
    vocabulary = WordPieces().fit(text, size=60)
    assert vocabulary == WordPieces().fit(text, size=60)
    assert "".join(vocabulary.decode(vocabulary.encode(text[0])).split()) == "".join(text[0].split())
