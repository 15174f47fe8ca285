import copy
import math

import pytest
import torch
from timm.optim import Lamb, Lars
from torch import nn

from zoo.optim import LAMB, LARS, Akiba, MeanAdagrad, Muon, make_optimizer, parameter_groups


def assert_step_for_step(build, build_reference):
    net = nn.Sequential(nn.Linear(5, 8, bias=False), nn.BatchNorm1d(8), nn.Tanh(), nn.Linear(8, 3)).double()
    nn.init.zeros_(net[3].weight)  # a norm of zero has no trust ratio
    twin = copy.deepcopy(net)
    pairs = [(net, build(net)), (twin, build_reference(twin))]
    for step in range(12):
        x = torch.randn(16, 5).double()
        for model, optimizer in pairs:
            optimizer.zero_grad()
            ((model(x) - x[:, :3]).square().mean() * 10 ** (step % 3 - 1)).backward()  # norms above and below 1
            optimizer.step()
        torch.testing.assert_close(net.state_dict(), twin.state_dict(), atol=1e-6, rtol=1e-5)


@pytest.mark.parametrize(
    "options", [{"weight_decay": 0.01}, {"weight_decay": 0}, {"weight_decay": 0, "always_adapt": True}], ids=str
)
@pytest.mark.parametrize(
    ("ours", "timms", "shared"),
    [(LARS, Lars, {"lr": 0.1, "momentum": 0.9}), (LAMB, Lamb, {"lr": 0.01})],
    ids=["lars", "lamb"],
)
def test_equal_to_timms(ours, timms, shared, options):
    assert_step_for_step(
        *(lambda net, kind=kind: kind(net.parameters(), **shared, **options) for kind in (ours, timms))
    )


@pytest.mark.parametrize(("name", "timms", "options"), [("lars", Lars, {"momentum": 0.9}), ("lamb", Lamb, {})])
def test_by_name_the_weights_are_adapted_even_without_decay(name, timms, options):
    def reference(net):
        weights, others = parameter_groups(net, 0)
        return timms([weights | {"always_adapt": True}, others], lr=0.05, **options)

    assert_step_for_step(lambda net: make_optimizer(name, net, lr=0.05), reference)


def steps_taken(build, gradients):
    w = torch.zeros(1, dtype=torch.float64)
    optimizer, steps = build([w]), []
    for gradient in gradients:
        before, w.grad = w.item(), torch.full_like(w, gradient)
        optimizer.step()
        steps.append(before - w.item())
    return steps


def test_the_lectures_adagrad_divides_by_the_root_of_the_mean():
    assert steps_taken(lambda w: MeanAdagrad(w, lr=1), [3, 4, 4]) == pytest.approx(
        [1, 4 / math.sqrt(25 / 2), 4 / math.sqrt(41 / 3)]
    )
    assert steps_taken(lambda w: MeanAdagrad(w, lr=1), [2] * 50)[-1] == pytest.approx(1)


def test_akibas_blend_begins_as_rmsprop_and_ends_as_momentum_sgd():
    gradients = torch.randn(300).tolist()
    blend = steps_taken(lambda w: Akiba(w, total_steps=300, lr=0.1), gradients)
    assert blend[-20:] == pytest.approx(steps_taken(lambda w: torch.optim.SGD(w, 0.1, momentum=0.9), gradients)[-20:])
    start = steps_taken(lambda w: Akiba(w, total_steps=10**9, lr=0), gradients)
    rmsprop = steps_taken(lambda w: torch.optim.RMSprop(w, 3e-4, momentum=0.9), gradients)
    assert start == pytest.approx([(1 - math.exp(-4) / 2) * step for step in rmsprop], abs=1e-9)
    assert [Akiba.sgd_share(epoch / 90) for epoch in (10, 11.25, 12.5, 90)] == pytest.approx([0.5, 0.75, 1, 1])


@pytest.mark.parametrize("shape", [(8, 20), (20, 8), (8, 5, 2, 2)])
def test_muon_is_torchs_on_matrices_and_adam_on_vectors(shape):
    ours = [torch.randn(shape).requires_grad_(), torch.randn(5).requires_grad_()]
    theirs = [ours[0].detach().flatten(1).clone().requires_grad_(), ours[1].detach().clone().requires_grad_()]
    optimizers = [
        Muon(ours, 0.1, weight_decay=0.1),
        torch.optim.Muon(theirs[:1], 0.1, weight_decay=0.1, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(theirs[1:], 0.1, betas=(0.9, 0.99), weight_decay=0.1),
    ]
    for _ in range(5):
        for own, other in zip(ours, theirs, strict=True):
            own.grad = torch.randn_like(own)
            other.grad = own.grad.reshape(other.shape).clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours[0].flatten(1), theirs[0], atol=0.01, rtol=0)  # torch's works in 16 bits
    torch.testing.assert_close(ours[1], theirs[1])
