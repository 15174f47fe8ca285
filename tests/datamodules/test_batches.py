import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from datamodules import Batches, UserError
from datamodules.splits import stratified_order


def loader(size, batch_size, seed=0, rank=0, world_size=1):
    return Batches(size, lambda indices, key: indices.tolist(), batch_size, seed, rank, world_size)


@given(st.integers(8, 200), st.integers(1, 64), st.integers(1, 4), st.sampled_from([None, 0, 2**64 - 1]))
def test_processes_share_every_sample_exactly_once(size, batch_size, world_size, seed):
    loaders = [loader(size, batch_size, seed, rank, world_size) for rank in range(world_size)]
    shards = [list(each) for each in loaders]
    assert sorted(i for shard in shards for batch in shard for i in batch) == list(range(size))
    assert [len(shard) for shard in shards] == [len(each) for each in loaders]
    if seed is not None:
        assert len({len(shard) for shard in shards}) == 1, "processes must make the same number of updates"
        assert all(len(batch) >= min(2, batch_size) for shard in shards for batch in shard)


def test_each_pass_is_a_new_epoch_and_the_seed_fixes_them_all():
    first, second = loader(50, 8), loader(50, 8)
    epochs = [list(first), list(first)]
    assert epochs[0] != epochs[1]
    assert [list(second), list(second)] == epochs
    assert list(loader(50, 8, seed=1)) != epochs[0]


def test_the_order_of_samples_does_not_depend_on_the_batch_size():
    assert [i for batch in loader(50, 4) for i in batch] == [i for batch in loader(50, 25) for i in batch]


def test_a_plain_loop_resumes_in_mid_epoch():
    whole, broken, resumed = loader(50, 8), loader(50, 8), loader(50, 8)
    batches = iter(broken)
    seen = [next(batches), next(batches)]
    resumed.load_state_dict(broken.state_dict())
    assert [*seen, *resumed, *resumed] == [*whole, *whole]


def test_more_processes_than_samples_are_refused():
    with pytest.raises(UserError, match="too few"):
        loader(1, 4, world_size=2)


@given(st.lists(st.integers(1, 60), min_size=2, max_size=5), st.floats(0.05, 1))
def test_every_prefix_of_the_split_order_is_stratified(counts, share):
    labels = torch.repeat_interleave(torch.tensor(counts))
    order = stratified_order(labels)
    assert sorted(order.tolist()) == list(range(len(labels)))
    taken = round(share * len(labels))
    expected = torch.tensor(counts) * taken / len(labels)
    assert (labels[order[:taken]].bincount(minlength=len(counts)) - expected).abs().max() <= len(counts) / 2
