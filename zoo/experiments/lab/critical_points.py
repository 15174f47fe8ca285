"""Where the gradient of a tiny network vanishes, and where only its loss stands still."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.func import grad, hessian, vmap

from zoo.experiments.lab.surfaces import descend
from zoo.experiments.lab.trial import Trial
from zoo.reports.measurements import Found

HIDDEN, TOLERANCE = 4, 1e-6


def _loss_on_random_data() -> Callable[[Tensor], Tensor]:
    x, y = torch.randn(30, 2, dtype=torch.float64), torch.randn(30, dtype=torch.float64)

    def loss(w: Tensor) -> Tensor:
        first, bias, second = w.view(4, HIDDEN).split([2, 1, 1])
        return ((x @ first + bias).tanh() @ second[0] - y).square().mean() + 1e-3 * w.square().sum()

    return loss


def by_loss(trial: Trial) -> Found:
    """Critical points near every stage of training, by damped Newton steps on the gradient (Dauphin et al. 2014)."""
    loss, starts, steps = _loss_on_random_data(), *((2, 30) if trial.quick else (8, 100))
    paths = [descend(loss, 0.3 * torch.randn(4 * HIDDEN).double(), "adam", [0.03] * 4 * steps) for _ in range(starts)]
    w = torch.cat([path[torch.linspace(0, 1, 16).square().mul(4 * steps).long()] for path in paths])
    slopes, curvatures, damping = vmap(grad(loss)), vmap(hessian(loss)), torch.ones(len(w), 1, 1).double()
    for _ in range(steps):
        g, H = slopes(w), curvatures(w)
        tried = w - torch.linalg.solve(H @ H + damping * torch.eye(w.shape[1]), H @ g[:, :, None])[:, :, 0]
        better = slopes(tried).norm(dim=1, keepdim=True) < g.norm(dim=1, keepdim=True)
        w, damping = tried.where(better, w), (damping * torch.where(better, 0.3, 3)[:, :, None]).clamp(1e-14, 1e6)
    w = w[slopes(w).norm(dim=1) < (1e-2 if trial.quick else TOLERANCE)]
    points = torch.stack([(torch.linalg.eigvalsh(curvatures(w)) > TOLERANCE).double().mean(1), vmap(loss)(w)])
    found = {"found": len(w), "correlation": points.corrcoef()[0, 1], "saddle share": (points[0] < 1).double().mean()}
    return {"critical points": found | {"points": points}}


def plateau(trial: Trial) -> Found:
    """Full-batch descent at a rate too high for the valley that it is in, with or without a tenth of it at the end."""
    loss, start, found = _loss_on_random_data(), 0.3 * torch.randn(4 * HIDDEN).double(), Found()
    quarter = 20 if trial.quick else 500
    for name, last in {"constant rate": 0.7, "a tenth at the end": 0.07}.items():
        path = descend(loss, start, "sgd", [0.7] * 3 * quarter + [last] * quarter)[1:]
        losses, norms = vmap(loss)(path), vmap(grad(loss))(path).norm(dim=1)
        before, after = losses[-2 * quarter :].view(2, -1).mean(1)
        found[name] = {"fall share": 1 - after / before, "gradient norm": norms[-quarter:].median()}
        steps = torch.arange(0, len(path), 10)
        found[name] |= {"losses": [steps, losses.view(-1, 10).mean(1)], "norms": [steps, norms.view(-1, 10).mean(1)]}
    return found
