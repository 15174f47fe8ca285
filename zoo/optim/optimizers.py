"""Optimizers by name."""

import math
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, NamedTuple

from torch import Tensor, nn, optim

from datamodules.errors import choose
from zoo.optim.adaptive import Akiba, MeanAdagrad
from zoo.optim.layerwise import LAMB, LARS
from zoo.optim.muon import Muon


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
    "adagrad-mean": Choice(MeanAdagrad, 1e-3),
    "rmsprop": Choice(optim.RMSprop, 1e-3),
    "adam": Choice(optim.Adam, 3e-3, fusable=True),
    "adamw": Choice(optim.AdamW, 3e-3, fusable=True),
    "radam": Choice(optim.RAdam, 3e-3),
    "lars": Choice(LARS, 2.0),
    "lamb": Choice(LAMB, 1e-2),
    "akiba": Choice(Akiba, 0.03),
    "muon": Choice(Muon, 0.01),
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
    name: str,
    module: nn.Module,
    lr: float,
    weight_decay: float = 0.0,
    fused: bool = True,
    total_steps: float = math.inf,
    shares: Mapping[nn.Module, float] | None = None,
) -> optim.Optimizer:
    """The named optimizer over a module's parameters. The parts in `shares` train at those shares of the rate."""
    choice = choose("optimizer", name, OPTIMIZERS)
    groups = parameter_groups(module, weight_decay)
    options: dict[str, Any] = {"fused": True} if fused and choice.fusable else {}
    if choice.build in (LARS, LAMB):  # the weights get the trust ratio even without decay; biases and norms never
        groups[0]["always_adapt"] = True
    if choice.build is Akiba:
        options["total_steps"] = total_steps
    if choice.build is Muon:  # a table of tokens is no linear map
        tables = {layer.weight for layer in module.modules() if isinstance(layer, nn.Embedding)}
        groups = _set_apart(groups, tables, orthogonal=False)
    for part, share in (shares or {}).items():
        groups = _set_apart(groups, set(part.parameters()), lr=lr * share)
    return choice.build(groups, lr=lr, **options)


def _set_apart(groups: list[dict[str, Any]], parameters: Collection[Tensor], **options: Any) -> list[dict[str, Any]]:
    rest = [group | {"params": [p for p in group["params"] if p not in parameters]} for group in groups]
    apart = [group | {"params": [p for p in group["params"] if p in parameters]} | options for group in groups]
    return [group for group in rest + apart if group["params"]]
