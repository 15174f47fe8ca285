import copy

import lightning as L
import pytest
import torch
from torch.utils.data import DataLoader, IterableDataset, SubsetRandomSampler

import zoo
from datamodules import Digits, UserError
from support import trainer
from user_code import Plain, PlainData, digits
from zoo.callbacks import BatchSizeAblation, memory
from zoo.callbacks.noise_scale import noise_and_signal


class Spy(L.Callback):
    def __init__(self):
        self.sizes, self.rates = [], []

    def on_train_batch_start(self, trainer, pl_module, batch, batch_idx):
        self.sizes.append(len(batch[0]))

    def on_before_optimizer_step(self, trainer, pl_module, optimizer):
        self.rates.append(optimizer.param_groups[0]["lr"])


class OwnLoader(Plain):
    def train_dataloader(self):
        return DataLoader(digits(0, 400), 20, sampler=SubsetRandomSampler(range(200)))

    validation_step = None


def zoo_pair(**options):
    data = Digits(train_size=200, batch_size=20)
    return zoo.MLP.for_data(data, **options), data


SETUPS = {
    "zoo": zoo_pair,
    "datamodule": lambda: (Plain(), PlainData()),
    "loader": lambda: (Plain(), DataLoader(digits(), 20, shuffle=True), DataLoader(digits(), 50)),
    "module's loader": lambda: (OwnLoader(),),
}


def observe(ablation, setup, **options):
    spy = Spy()
    trainer(callbacks=[ablation, spy], **options).fit(*setup)
    return spy


@pytest.mark.parametrize("setup", SETUPS)
@pytest.mark.parametrize(
    ("size", "expected"),
    [
        (80, [80, 80, 40] * 2),
        ("25%", [50] * 8),
        ("full", [200] * 2),
        ({0: 100, 1: "full"}, [100, 100, 200]),
        ("0:full/1:50%", [200, 100, 100]),
    ],
    ids=str,
)
def test_the_size_takes_effect_from_the_first_batch_of_its_epoch(setup, size, expected):
    ablation = BatchSizeAblation(size)
    assert observe(ablation, SETUPS[setup](), max_epochs=2).sizes == expected
    assert ablation.results()["updates"] == len(expected)
    assert 0 < ablation.results()["seconds_per_update"] <= ablation.results()["seconds_per_epoch"]


@pytest.mark.parametrize("sizes", [[25, 50, 100], [100, 50, 25]], ids=str)
def test_a_schedule_of_sizes_gives_the_rates_schedule_its_true_length(sizes):
    fitted = observe(BatchSizeAblation(sizes), zoo_pair(lr=1, schedule="linear", warmup=0), max_epochs=3)
    assert fitted.rates == pytest.approx([1 - t / 14 for t in range(14)])


@pytest.mark.parametrize(("scaling", "factors"), [("fixed", [1, 1]), ("linear", [5, 10]), ("sqrt", [5**0.5, 10**0.5])])
def test_scaling_multiplies_a_scheduler_without_compounding(scaling, factors):
    rates = observe(
        BatchSizeAblation([100, 200], scaling), (Plain(lr=0.01, decay=0.5), PlainData()), max_epochs=2
    ).rates
    assert rates == pytest.approx([0.01 * factors[0], 0.005 * factors[0], 0.0025 * factors[1]])


@pytest.mark.parametrize("setup", ["zoo", "datamodule"])
def test_accumulation_in_unequal_parts_gives_the_same_weights(setup):
    def fit(limit):
        torch.manual_seed(0)
        ablation, (model, data) = BatchSizeAblation(90, max_batch_size=limit), SETUPS[setup]()
        passes = []
        model.register_forward_pre_hook(
            lambda module, x: passes.append(len(x[0])) if module is model and model.training else None
        )
        trainer(callbacks=[ablation], max_epochs=2, gradient_clip_val=0.5).fit(model, data)
        assert "training_step" not in vars(model)
        return model.state_dict(), max(passes), ablation.notes

    whole, parts = fit(None), fit(13)
    torch.testing.assert_close(parts[0], whole[0], atol=1e-4, rtol=1e-4)
    assert (whole[1:], parts[1]) == ((90, []), 13)
    assert "The gradient is that of a single pass" in parts[2][0]


def test_a_batch_too_large_for_memory_is_accumulated_unasked(monkeypatch):
    monkeypatch.setattr(memory, "ACTIVATION_BUDGET", 1e-12)
    ablation = BatchSizeAblation("full")
    observe(ablation, (Plain(norm=True), PlainData()), max_epochs=1)
    assert "parts of up to 20 samples. BatchNorm saw only those parts" in ablation.notes[0]


def test_the_noise_estimate_recovers_a_known_one():
    true = torch.full((500,), 0.1)
    gradients = (true + 2 * torch.randn(500) / 16**0.5 for _ in range(400))
    assert noise_and_signal(gradients, 16) == pytest.approx((500 * 4, 500 * 0.01), rel=0.1)


def test_the_recorded_noise_scale_is_that_of_per_sample_gradients():
    model, ablation = Plain(lr=0), BatchSizeAblation(100, every_n_epochs=1)
    twin, data = copy.deepcopy(model), digits(0, 1500)
    trainer(callbacks=[ablation], max_epochs=20, limit_train_batches=1, limit_val_batches=0).fit(
        model, DataLoader(data, 50)
    )
    losses = (torch.nn.functional.cross_entropy(twin(x[None]), y[None]) for x, y in data)
    each = torch.stack(
        [torch.cat([g.flatten() for g in torch.autograd.grad(loss, twin.parameters())]) for loss in losses]
    )
    expected = each.var(0).sum() / each.mean(0).square().sum()
    assert ablation.results()["noise_scale"] == pytest.approx(expected.item(), rel=0.2)


class Stream(IterableDataset):
    def __iter__(self):
        return iter(digits())


def test_a_stream_takes_a_number_and_says_what_it_could_not_measure():
    ablation = BatchSizeAblation(100)
    assert observe(ablation, (Plain(), DataLoader(Stream(), 20)), max_epochs=1, limit_val_batches=0).sizes == [100, 100]
    assert "could not probe" in ablation.notes[0]


@pytest.mark.parametrize(
    ("size", "loader", "options", "words"),
    [
        (500, DataLoader(digits(), 20), {}, "200 training samples"),
        ({0: 10, 5: 20}, DataLoader(digits(), 20), {}, "never reached"),
        (10, DataLoader(digits(), 20), {"accumulate_grad_batches": 2}, "accumulate_grad_batches"),
        (10, DataLoader(digits(), batch_sampler=[[0, 1]]), {}, "cannot be changed"),
        (10, list(DataLoader(digits(), 20)), {}, "cannot be changed"),
        ("full", DataLoader(Stream(), 20), {}, "unknown"),
        (0, None, {}, "A batch size is"),
        ({1: 10}, None, {}, "from epoch 0"),
    ],
)
def test_where_it_cannot_take_effect_it_stops(size, loader, options, words):
    with pytest.raises(UserError, match=words):
        observe(BatchSizeAblation(size), (Plain(), loader), max_epochs=2, limit_val_batches=0, **options)
