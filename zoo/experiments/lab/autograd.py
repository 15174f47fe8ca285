"""Autograd, worked through on `y = 2 x·x`, whose gradient is `4 x`."""

import torch

from zoo.experiments.lab.trial import Trial
from zoo.reports.measurements import Found


def worked_through(trial: Trial) -> Found:
    """Each step's code, with the gradient that autograd gives beside the one that calculus does."""
    x, values = torch.arange(4.0, requires_grad=True), torch.arange(4.0)
    found: Found = {}

    def note(name: str, code: str, gradient: torch.Tensor | None, formula: str, expected: torch.Tensor) -> None:
        given = torch.zeros(4) if gradient is None else gradient.clone()
        shown = {"code": code, "by hand": formula, "autograd": str(None if gradient is None else given.tolist())}
        found[name] = shown | {"error": float((given - expected).abs().max()), "gradient": [values, given]}

    squares = x * x
    (2 * squares.sum()).backward()
    note("a leaf", "squares = x * x; (2 * squares.sum()).backward(); x.grad", x.grad, "4 x", 4 * values)
    found["no leaf"] = {"code": "squares.is_leaf, squares.retains_grad", "by hand": "False, False"}
    found["no leaf"] |= {"autograd": f"{squares.is_leaf}, {squares.retains_grad}"}
    found["no leaf"] |= {"error": float(squares.is_leaf or squares.retains_grad)}
    x.sum().backward()
    note("accumulated", "x.sum().backward(); x.grad", x.grad, "4 x + 1", 4 * values + 1)
    x.grad = None
    x.sum().backward()
    note("cleared", "x.grad = None; x.sum().backward(); x.grad", x.grad, "1", torch.ones(4))
    x.grad = None
    ((x * x).detach() * x).sum().backward()
    note("detached", "((x * x).detach() * x).sum().backward(); x.grad", x.grad, "x², not 3 x²", values**2)
    x.grad = None
    with torch.no_grad():
        cubes = x**3
    (cubes + x).sum().backward()
    note("no_grad", "with no_grad(): cubes = x ** 3; then (cubes + x).sum().backward()", x.grad, "1", torch.ones(4))
    return found
