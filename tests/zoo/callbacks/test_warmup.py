import math

import lightning as L
import pytest
from torch.nn.utils import parameters_to_vector

import zoo
from datamodules import Digits, UserError
from support import trainer
from user_code import Manual, Plain, PlainData
from zoo.callbacks import WarmupAblation

RAMPS = {
    "linear": lambda t: (t + 1) / 10,
    "constant": lambda t: 0.1,
    "exponential": lambda t: 0.01 ** (1 - (t + 1) / 10),
}


class Steps(L.Callback):
    """Infers the rate that plain SGD really applied from how far the weights moved."""

    def __init__(self):
        self.rates, self.norms, self.ratios = [], [], []

    def on_before_optimizer_step(self, trainer, pl_module, optimizer):
        self.before = parameters_to_vector(pl_module.parameters()).detach()
        self.norms.append(parameters_to_vector(p.grad for p in pl_module.parameters()).norm().item())

    def on_train_batch_end(self, trainer, pl_module, *_):
        moved = (parameters_to_vector(pl_module.parameters()) - self.before).norm().item()
        self.rates.append(moved / self.norms[-1])
        self.ratios.append(moved / self.before.norm().item())


def observe(ablation, model, data):
    steps = Steps()
    trainer(callbacks=[ablation, steps], max_epochs=2).fit(model, data)
    return steps


@pytest.mark.parametrize("shape", RAMPS)
@pytest.mark.parametrize("length", [{"steps": 10}, {"epochs": 1}, {"share": 0.5}], ids=str)
def test_it_multiplies_a_foreign_scheduler(shape, length):
    ablation = WarmupAblation(**length, shape=shape, every_n_steps=1)
    steps = observe(ablation, Plain(lr=0.5, decay=0.9), PlainData())
    expected = [0.5 * 0.9**t * (RAMPS[shape](t) if t < 10 else 1) for t in range(20)]
    assert steps.rates == pytest.approx(expected, rel=1e-3)
    assert ablation.column("lr") == pytest.approx(expected)
    assert ablation.column("gradient_norm") == pytest.approx(steps.norms, rel=1e-4)
    assert ablation.column("update_ratio") == pytest.approx(steps.ratios, rel=1e-4)


@pytest.mark.parametrize("length", [0, 4])
def test_it_replaces_a_zoo_models_own_warm_up(length):
    data = Digits(train_size=200, batch_size=20)
    steps = observe(WarmupAblation(length), zoo.MLP.for_data(data, optimizer="sgd", warmup=15), data)
    expected = [0.1 * min(1, (t + 1) / max(1, length)) * (1 + math.cos(math.pi * t / 20)) / 2 for t in range(20)]
    assert steps.rates == pytest.approx(expected, rel=1e-3)


def test_it_works_under_manual_optimisation():
    steps = observe(WarmupAblation(10), Manual(lr=0.5), PlainData())
    assert steps.rates == pytest.approx([0.5 * min(1, (t + 1) / 10) for t in range(20)], rel=1e-3)


def test_it_says_when_the_warm_up_outlasts_training():
    with pytest.warns(UserWarning, match="longer than the 20 updates"):
        observe(WarmupAblation(200), Plain(), PlainData())


@pytest.mark.parametrize(
    "lengths", [{}, {"steps": 1, "epochs": 1}, {"share": 5}, {"steps": 1, "shape": "cubic"}], ids=str
)
def test_an_unclear_warm_up_is_refused(lengths):
    with pytest.raises(UserError):
        WarmupAblation(**lengths)


def test_a_share_of_endless_training_is_refused():
    with pytest.raises(UserError, match="has no length"):
        trainer(callbacks=[WarmupAblation(share=0.1)], max_epochs=-1).fit(Plain(), PlainData())
