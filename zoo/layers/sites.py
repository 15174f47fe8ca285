"""Finds the places in any network where a weight layer feeds an activation, by following its data flow."""

import copy
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import fx, nn
from torch.nn.modules.batchnorm import _BatchNorm

from zoo.layers.init import WEIGHT_LAYERS
from zoo.layers.normalization import LocalResponseNorm

ACTIVATION_NAMES = {"relu", "relu6", "leakyrelu", "prelu", "elu", "selu", "celu", "gelu", "silu", "mish", "sigmoid"}
ACTIVATION_NAMES |= {"tanh", "softplus", "hardswish", "hardtanh", "hardsigmoid"}


@dataclass(frozen=True)
class Site:
    """The names of the modules around one activation. Those that do not exist, or serve other places too, are None."""

    layer: str
    norm_before: str | None
    activation: str | None
    norm_after: str | None
    consumer: str | None  # takes the activation's output


def find_sites(module: nn.Module) -> list[Site]:
    """Every site. Where a module's `forward` cannot be traced, its children are searched."""
    with torch.random.fork_rng(devices=[]):
        return list(_search(copy.deepcopy(module), ""))  # tracing runs `forward`, which may do anything


class _Tracer(fx.Tracer):
    def is_leaf_module(self, m: nn.Module, module_qualified_name: str) -> bool:
        own_layer = isinstance(m, (*WEIGHT_LAYERS, _BatchNorm, nn.AvgPool2d, nn.Dropout, LocalResponseNorm))
        return own_layer or super().is_leaf_module(m, module_qualified_name)


def _search(module: nn.Module, prefix: str) -> Iterator[Site]:
    if isinstance(module, WEIGHT_LAYERS) or not any(isinstance(each, WEIGHT_LAYERS) for each in module.modules()):
        return
    try:
        graph = _Tracer().trace(module)
    except Exception:  # whatever a forward raises when it is given symbols for tensors
        for name, child in module.named_children():
            yield from _search(child, f"{prefix}{name}.")
    else:
        yield from _sites(graph, module, prefix)


def _sites(graph: fx.Graph, root: nn.Module, prefix: str) -> Iterator[Site]:
    modules = {node: root.get_submodule(str(node.target)) for node in graph.nodes if node.op == "call_module"}
    uses = Counter(modules.values())

    def name(node: fx.Node | None) -> str | None:
        return f"{prefix}{node.target}" if node and node in modules and uses[modules[node]] == 1 else None

    def kind(node: fx.Node) -> str:
        called = type(modules[node]).__name__ if node in modules else getattr(node.target, "__name__", node.target)
        return str(called).lower().replace("_", "")

    def successor(node: fx.Node) -> fx.Node | None:
        return next(iter(node.users)) if len(node.users) == 1 else None

    def follow(start: fx.Node) -> tuple[fx.Node | None, fx.Node | None]:
        """The BatchNorm met, if any, on the way past pooling and dropout to the next operation; and that operation."""
        norm, node = None, successor(start)
        while node is not None:
            if isinstance(modules.get(node), _BatchNorm):
                norm = node
            elif not any(word in kind(node) for word in ("pool", "dropout", "identity")):
                break
            node = successor(node)
        return norm, node

    for node, layer in modules.items():
        before, activation = follow(node)
        if (
            isinstance(layer, WEIGHT_LAYERS)
            and (own := name(node))
            and activation
            and kind(activation) in ACTIVATION_NAMES
        ):
            yield Site(own, name(before), name(activation), name(follow(activation)[0]), name(successor(activation)))
