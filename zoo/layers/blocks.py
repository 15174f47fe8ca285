"""The small pieces from which networks are put together."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

from torch import Tensor, nn

from datamodules.errors import choose, require
from zoo.layers.dense import Dense
from zoo.layers.dropout import Dropout

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": nn.ReLU,
    "leaky-relu": nn.LeakyReLU,
    "elu": nn.ELU,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "none": nn.Identity,
}


class Network(nn.Module):
    """Layers that make `(B, D)` features, then a head that maps them to the output."""

    def __init__(self, features: Iterable[nn.Module], head: nn.Module) -> None:
        super().__init__()
        self.features = nn.Sequential(*features)
        self.head = head

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.features(x))


class SupervisedNetwork(Network):
    """A network with auxiliary heads, each on the output of so many of its layers. Only training uses them."""

    def __init__(self, features: Iterable[nn.Module], head: nn.Module, auxiliary: dict[int, nn.Module]) -> None:
        super().__init__(features, head)
        self.auxiliary = nn.ModuleDict({str(layers): each for layers, each in auxiliary.items()})

    def forward(self, x: Tensor, auxiliary: bool = False) -> Any:
        """The logits, or with `auxiliary` a list of them and of those of the other heads."""
        if not auxiliary:
            return super().forward(x)
        others = []
        for layers, layer in enumerate(self.features, 1):
            x = layer(x)
            others += [self.auxiliary[str(layers)](x)] if str(layers) in self.auxiliary else []
        return [self.head(x), *others]


def dense_layers(
    widths: Sequence[int], activation: str = "relu", dropout: float | Sequence[float] = 0.0, batch_norm: bool = False
) -> list[nn.Module]:
    """Hidden layers from each width to the next: dense, BatchNorm if asked, activation, dropout if any."""
    require(all(width >= 1 for width in widths), f"Layer widths must be at least 1, not {list(widths[1:])}.")
    shares = dropout if isinstance(dropout, Sequence) else [dropout] * (len(widths) - 1)
    require(all(0 <= share < 1 for share in shares), f"dropout is a share from 0 to below 1, not {dropout}.")
    require(len(shares) == len(widths) - 1, "A list of dropouts needs one for each hidden layer.")
    make_activation = choose("activation", activation, ACTIVATIONS)
    layers: list[nn.Module] = []
    for (before, after), share in zip(pairwise(widths), shares, strict=True):
        layers += [Dense(before, after), *([nn.BatchNorm1d(after)] if batch_norm else []), make_activation()]
        layers += [Dropout(share)] if share else []
    return layers
