"""Weight initialisation by name."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn

from datamodules.errors import choose

WEIGHT_LAYERS = (nn.Linear, nn.Conv1d, nn.Conv2d, nn.Conv3d)
SCHEMES: dict[str, Callable[[Tensor], Tensor]] = {
    "xavier": nn.init.xavier_uniform_,  # variance 2 / (fan_in + fan_out)
    "he": partial(nn.init.kaiming_normal_, nonlinearity="relu"),  # variance 2 / fan_in
    "small": partial(nn.init.normal_, std=0.01),  # as in the textbook's first chapters
}


def initialize(net: nn.Module, scheme: str) -> None:
    """Draw the weights by `xavier`, `he` or `small` and zero the biases; `torch` keeps torch's own draw.

    He's factor of 2 makes up for a ReLU. None follows the last layer, which gets Xavier's instead.
    """
    draw = choose("initialisation", scheme, {**SCHEMES, "torch": None})
    if draw is None:
        return
    layers = [module for module in net.modules() if isinstance(module, WEIGHT_LAYERS)]
    for layer in layers:
        (SCHEMES["xavier"] if layer is layers[-1] and scheme == "he" else draw)(layer.weight)
        if layer.bias is not None:
            nn.init.zeros_(layer.bias)
