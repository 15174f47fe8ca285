import math

import lightning as L
import pytest
import torch
from torch import nn
from torch.optim import lr_scheduler

import zoo
from datamodules import Digits, UserError
from support import trainer
from zoo.optim import OPTIMIZERS, Horizon, Schedule, Warmup, make_optimizer


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_each_optimizer_learns_at_its_default_rate(name):
    data, fitted = Digits(), trainer(max_epochs=4)
    fitted.fit(zoo.MLP.for_data(data, optimizer=name), data)
    assert fitted.callback_metrics["val/accuracy"] > 0.85


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_weights_decay_and_biases_and_norms_do_not(name):
    net = nn.Sequential(nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.LayerNorm([2, 3]), nn.Linear(3, 3))
    for parameter in net.parameters():
        nn.init.ones_(parameter).grad = torch.zeros_like(parameter)
    make_optimizer(name, net, lr=0.1, weight_decay=0.1, total_steps=1).step()
    assert [key for key, parameter in net.named_parameters() if (parameter != 1).any()] == ["0.weight", "3.weight"]


def test_adagrad_divides_by_the_root_of_the_sum():
    layer = nn.Linear(1, 1, bias=False)
    nn.init.zeros_(layer.weight).grad = torch.ones(1, 1)
    optimizer = make_optimizer("adagrad", layer, lr=1)
    for _ in range(3):
        optimizer.step()
    assert layer.weight.item() == pytest.approx(-(1 + 2**-0.5 + 3**-0.5))


@pytest.mark.parametrize(
    ("name", "reference", "tolerance"),
    [
        ("constant", lambda o: lr_scheduler.ConstantLR(o, 1), 0),
        ("step", lambda o: lr_scheduler.MultiStepLR(o, [500, 750]), 1e-9),
        ("linear", lambda o: lr_scheduler.LinearLR(o, 1, 0, 1000), 1e-9),
        ("cosine", lambda o: lr_scheduler.CosineAnnealingLR(o, 1000), 1e-9),
        (
            "one-cycle",
            lambda o: lr_scheduler.OneCycleLR(o, 1, 1000, cycle_momentum=False),
            4e-3,
        ),  # torch turns a step sooner
    ],
)
def test_schedules_equal_torchs(name, reference, tolerance):
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1)
    scheduler = reference(optimizer)
    for step in range(999):
        assert Schedule(name).decay(step, Horizon(100, 1000)) == pytest.approx(
            scheduler.get_last_lr()[0], abs=tolerance
        )
        optimizer.step()
        scheduler.step()


class Rates(L.Callback):
    def __init__(self):
        self.seen = []

    def on_before_optimizer_step(self, trainer, pl_module, optimizer):
        self.seen.append(optimizer.param_groups[0]["lr"])


def rates(model_options, **options):
    data, spy = Digits(train_size=200, batch_size=20), Rates()
    trainer(callbacks=[spy], **options).fit(zoo.MLP.for_data(data, lr=0.1, **model_options), data)
    return spy.seen


@pytest.mark.parametrize("warmup", [10, "10", "2ep", "50%"])
def test_warm_up_counts_updates_in_every_unit(warmup):
    expected = [0.1 * min(1, (t + 1) / 10) * (1 + math.cos(math.pi * t / 20)) / 2 for t in range(20)]
    assert rates({"warmup": warmup}, max_epochs=4, accumulate_grad_batches=2) == pytest.approx(expected)


def test_inverse_square_root_is_the_transformers():
    expected = [0.1 * 4**0.5 * min(t**-0.5, t * 4**-1.5) for t in range(1, 13)]
    assert rates({"schedule": "inverse-sqrt", "warmup": 4}, max_steps=12) == pytest.approx(expected)


def test_under_a_time_limit_the_schedule_follows_the_clock():
    clock = iter([0.05, 0.5, 0.25])
    horizon = Horizon(elapsed=lambda: next(clock))
    assert [Warmup.parse("10%").factor(0, horizon) for _ in range(2)] == [0.5, 1]
    assert Schedule("linear").decay(0, horizon) == 0.75


def test_a_schedule_without_an_end_is_refused():
    with pytest.raises(UserError, match="how long training lasts"):
        rates({"warmup": 0}, max_epochs=-1)


@pytest.mark.parametrize("length", [-1, 0.1, "2 epochs", "120%", ""])
def test_an_ambiguous_warm_up_is_refused(length):
    with pytest.raises(UserError, match="number of steps"):
        Warmup.parse(length)
