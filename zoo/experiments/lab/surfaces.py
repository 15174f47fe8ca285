"""Losses of two parameters, which can be drawn whole."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zoo.callbacks import hessian_spectrum
from zoo.experiments.lab.trial import Trial, grid
from zoo.optim import make_optimizer
from zoo.reports.measurements import Found
from zoo.tasks.regressor import LOSSES

STEPS, RATES = 60, [10 ** (i / 2) for i in range(-6, 2)]
OPTIMIZERS = {"plain": "sgd", "momentum": "momentum", "AdaGrad": "adagrad", "RMSProp": "rmsprop", "Adam": "adam"}


def descend(loss: Callable[[Tensor], Tensor], start: Tensor, name: str, rates: list[float]) -> Tensor:
    """The `(steps + 1, D)` points that an optimizer visits, with a rate for each step."""
    holder, path = nn.ParameterList([start.clone()]), [start]
    optimizer = make_optimizer(name, holder, rates[0], fused=False)
    for rate in rates:
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        loss(holder[0]).backward()
        optimizer.step()
        path.append(holder[0].detach().clone())
    return torch.stack(path)


def loss_shapes(trial: Trial) -> Found:
    """The regression losses by error. Then two logits, where a third is -1000 and the first class is right."""
    errors, extent = torch.linspace(-3, 3, 61), (-10, 10, -10, 10)
    found: Found = {
        name: {"shape": [errors, [loss(error, torch.tensor(0.0), 1.0) for error in errors]]}
        for name, loss in LOSSES.items()
    }
    losses: dict[str, Callable[[Tensor], Tensor]] = {
        "cross-entropy": lambda logits: -logits.log_softmax(-1)[..., 0],
        "squared error": lambda logits: (logits.softmax(-1) - torch.tensor([1.0, 0, 0])).square().sum(-1),
    }
    for name, loss in losses.items():
        wrong = torch.tensor([-10.0, 10, -1000], requires_grad=True)
        slope = torch.autograd.grad(loss(wrong), wrong)[0].norm()
        found[name] = {
            "slope where most wrong": slope,
            "surface": [extent, loss(F.pad(grid(extent), (0, 1), value=-1000))],
        }
    return found


def optimizer_paths(trial: Trial) -> Found:
    """Least squares on two features whose scales differ tenfold, then on the same after standardising.

    Each optimizer gets the best of eight rates. Decay is Adam with a rate that falls to zero.
    """
    raw, start, extent = torch.randn(100, 2) * torch.tensor([1.0, 10]), torch.tensor([-3.0, 2]), (-4, 4, -1.5, 3)
    found = Found()
    for features, x in {"raw": raw, "normalised": raw / raw.std(0)}.items():

        def loss(w: Tensor, x: Tensor = x) -> Tensor:
            return ((w - torch.tensor([2.0, 0.5])) @ x.T).square().mean(-1)

        for label, name in (OPTIMIZERS | {"decay": "adam"}).items():
            shares = [1 - step / STEPS * (label == "decay") for step in range(STEPS)]
            paths = {rate: descend(loss, start, name, [rate * share for share in shares]) for rate in RATES}
            left = {rate: (loss(path[-10:]).mean() / loss(start)).nan_to_num(1e30) for rate, path in paths.items()}
            rate = min(left, key=lambda each: float(left[each]))
            found[f"{label}, {features}"] = {
                "rate": rate,
                "loss left": left[rate].clamp(min=1e-12),
                features: paths[rate].T,
            }
        found[features] = {"surface": [extent, loss(grid(extent)).add(0.1).log()]}
    return found


def saddle(trial: Trial) -> Found:
    """The smallest network, `(1 - w1 w2)²`, from the origin: by its gradient alone, or first down its curvature."""

    def loss(w: Tensor) -> Tensor:
        return (1 - w[..., 0] * w[..., 1]).square()

    origin, extent = torch.zeros(2, requires_grad=True), (-2, 2, -2, 2)
    spectrum = hessian_spectrum(lambda: loss(origin), [origin])
    found: dict[str, Any] = {
        "origin": {"is": spectrum.verdict, "surface": [extent, loss(grid(extent)).add(0.05).log()]}
    }
    for name, start in {
        "gradient alone": origin.detach(),
        "eigenvector first": 0.1 * spectrum.lowest_direction,
    }.items():
        path = descend(loss, start, "sgd", [0.1] * STEPS)
        found[name] = {"loss": loss(path[-1]), "path": path.T, "end": path[-1:].T}
    return found
