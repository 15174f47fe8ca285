"""The ways to tell attention where a token stands. Each adds to `(B, T, D)` features that begin at position `start`."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.errors import choose, require


class NoPositions(nn.Module):
    """Adds nothing, so that full attention sees a set."""

    def forward(self, x: Tensor, start: int = 0) -> Tensor:
        return x


class SinusoidalPositions(nn.Module):
    """Adds `sin(i / 10000^(2j/D))` to column 2j at position i, and the cosine to column 2j + 1."""

    def forward(self, x: Tensor, start: int = 0) -> Tensor:
        _, T, D = x.shape
        rates = 10000.0 ** (-torch.arange(0, D, 2, device=x.device) / D)
        angles = torch.arange(start, start + T, device=x.device)[:, None] * rates  # (T, D / 2)
        return x + torch.stack([angles.sin(), angles.cos()], 2).flatten(1)[:, :D].to(x.dtype)


class LearnedPositions(nn.Embedding):
    """Adds a trained vector for each position. It takes the number of positions, and D."""

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=0.5)

    def forward(self, x: Tensor, start: int = 0) -> Tensor:
        end = start + x.shape[1]
        require(end <= self.num_embeddings, f"Only {self.num_embeddings} positions were learned, and {end} are needed.")
        return x + self.weight[start:end]


class FloaterPositions(nn.Module):
    """Adds the path of `dp/dt = h(t, p)`, where h is a small network (Liu et al. 2020, arxiv.org/abs/2003.09229).

    The path goes on for any length. It is followed by the midpoint rule, one step a position, and added to the input
    alone, where the paper adds one to every block.
    """

    STEP = 0.1

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Parameter(0.5 * torch.randn(width))
        self.inner, self.outer = nn.Linear(1 + width, width), nn.Linear(width, width)
        with torch.no_grad():  # h starts as a rotation, whose paths are bounded waves like the sinusoids
            turn = torch.randn(width, width) / width**0.5
            self.inner.weight.copy_(F.pad(torch.eye(width), (1, 0)))
            self.outer.weight.copy_(turn - turn.T)
        nn.init.zeros_(self.inner.bias)
        nn.init.zeros_(self.outer.bias)

    def slope(self, t: float, p: Tensor) -> Tensor:
        """h."""
        return self.outer(self.inner(F.pad(p, (1, 0), value=t)).tanh())

    def forward(self, x: Tensor, start: int = 0) -> Tensor:
        path, dt = list[Tensor]([self.first]), self.STEP
        for i in range(start + x.shape[1] - 1):
            t, p = i * dt, path[-1]
            path.append(p + dt * self.slope(t + dt / 2, p + dt / 2 * self.slope(t, p)))
        return x + torch.stack(path[start:])


def positions_by_name(name: str, length: int, width: int) -> nn.Module:
    """none, sinusoidal, learned for up to `length` tokens, or floater."""
    kinds: dict[str, Callable[[], nn.Module]] = {
        "none": NoPositions,
        "sinusoidal": SinusoidalPositions,
        "learned": lambda: LearnedPositions(length, width),
        "floater": lambda: FloaterPositions(width),
    }
    return choose("kind of positions", name, kinds)()
