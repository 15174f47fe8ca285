"""Optimizers by name."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from torch import nn, optim

from datamodules.errors import choose


class Choice(NamedTuple):
    """An optimizer, a rate at which it usually trains well, and whether torch has a fused kernel for it."""

    build: Callable[..., optim.Optimizer]
    usual_lr: float
    fusable: bool = False


OPTIMIZERS = {
    "sgd": Choice(optim.SGD, 0.1, fusable=True),
    "momentum": Choice(partial(optim.SGD, momentum=0.9), 0.03, fusable=True),
    "nesterov": Choice(partial(optim.SGD, momentum=0.9, nesterov=True), 0.03, fusable=True),
    "adagrad": Choice(optim.Adagrad, 0.02),
    "rmsprop": Choice(optim.RMSprop, 1e-3),
    "adam": Choice(optim.Adam, 3e-3, fusable=True),
    "adamw": Choice(optim.AdamW, 3e-3, fusable=True),
    "radam": Choice(optim.RAdam, 3e-3),
}


def parameter_groups(module: nn.Module, weight_decay: float) -> list[dict[str, Any]]:
    """The weights, which decay, and the biases and normalisation parameters, which do not."""
    weights: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for name, parameter in module.named_parameters():
        owner, _, role = name.rpartition(".")
        exempt = parameter.ndim <= 1 or role == "bias" or isinstance(module.get_submodule(owner), nn.LayerNorm)
        (others if exempt else weights).append(parameter)
    groups = [{"params": weights, "weight_decay": weight_decay}, {"params": others, "weight_decay": 0.0}]
    return [group for group in groups if group["params"]]


def make_optimizer(
    name: str, module: nn.Module, lr: float, weight_decay: float = 0.0, fused: bool = True
) -> optim.Optimizer:
    """The named optimizer over a module's parameters."""
    choice = choose("optimizer", name, OPTIMIZERS)
    options = {"fused": True} if fused and choice.fusable else {}
    return choice.build(parameter_groups(module, weight_decay), lr=lr, **options)
