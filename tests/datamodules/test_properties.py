"""Splits, tokenizers and padding, on generated input."""

import torch
from hypothesis import given
from hypothesis import strategies as st

from datamodules.sequences.padded import Sequences
from datamodules.splits import Fold, divide, stratified_order
from datamodules.text.vocabulary import Vocabulary

words = st.text("abcXYZéß世界", min_size=1, max_size=6)


@given(st.lists(st.integers(0, 3), min_size=12, max_size=80), st.integers(2, 5))
def test_the_splits_part_the_samples_and_so_do_the_folds(labels, folds):
    order = stratified_order(torch.tensor(labels))
    runs = [divide(order, {"test": 0.2, "val": Fold(fold + 1, folds)}, None) for fold in range(folds)]
    for splits in runs:
        assert sorted(torch.cat([*splits.values()]).tolist()) == list(range(len(labels)))
    assert sorted(torch.cat([runs[0]["test"], *(run["val"] for run in runs)]).tolist()) == list(range(len(labels)))


@given(st.sampled_from(["char", "subword", "space"]), st.lists(words, min_size=1, max_size=12))
def test_text_comes_back_from_its_numbers(kind, some):
    text = " ".join(some)
    vocabulary = Vocabulary(kind).fit([text], min_count=1)
    assert vocabulary.decode(vocabulary.encode(text)) == text


@given(st.lists(st.lists(st.integers(1, 99), min_size=1, max_size=9), min_size=1, max_size=6), st.data())
def test_a_padded_batch_holds_its_rows_and_then_zeros(rows, data):
    sequences = Sequences(torch.tensor([token for row in rows for token in row]), torch.tensor([*map(len, rows)]))
    chosen = data.draw(st.lists(st.integers(0, len(rows) - 1), min_size=1, max_size=5))
    values, mask, _ = sequences[torch.tensor(chosen)]
    assert [row[real].tolist() for row, real in zip(values, mask, strict=True)] == [rows[i] for i in chosen]
    assert not values[~mask].any()
    assert mask[:, -1].any()
