"""The eigenvalues of a Hessian, from its products with vectors."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from zoo.callbacks.probe import flat

Product = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Spectrum:
    """What the second derivatives say about a point."""

    eigenvalues: Tensor  # ascending: all of them, or Lanczos's estimates
    weights: Tensor  # the share of all eigenvalues that each stands for
    exact: bool
    tolerance: float  # an eigenvalue nearer to zero counts as zero
    uncertainty: float  # how far the smallest and largest may lie beyond their estimates
    gradient_norm: float
    lowest_direction: Tensor  # the unit eigenvector of the smallest eigenvalue, pointing downhill

    @property
    def positive_share(self) -> float:
        """The share of eigenvalues that are clearly above zero."""
        return self.weights[self.eigenvalues > self.tolerance].sum().item()

    @property
    def verdict(self) -> str:
        """What the point is if its gradient vanishes: a minimum, a maximum, a saddle, or inconclusive."""
        low, high = self.eigenvalues[0], self.eigenvalues[-1]
        if low < -self.tolerance and high > self.tolerance:
            return "saddle"
        margin = self.tolerance + self.uncertainty
        return "minimum" if low > margin else "maximum" if high < -margin else "inconclusive"

    @property
    def escape_direction(self) -> Tensor | None:
        """The direction in which the loss curves down most, over the flattened parameters, if there is one."""
        return self.lowest_direction if self.eigenvalues[0] < -self.tolerance else None


def hessian_spectrum(
    losses: Callable[[], Tensor | Iterable[Tensor]],
    parameters: Sequence[Tensor],
    exact_up_to: int = 1000,
    steps: int = 30,
    restarts: int = 2,
    tolerance: float = 1e-4,
) -> Spectrum:
    """The spectrum of a loss at the parameters' present values.

    Args:
        losses: Computes the loss, or yields terms that add up to it, of which one at a time is held in memory.
        parameters: What to differentiate by.
        exact_up_to: The most parameters for which the whole Hessian is formed. Beyond it, Lanczos's method is used.
        steps: Lanczos steps. Memory for this many copies of the parameters is needed.
        restarts: Random starting vectors, over which the shares are averaged.
        tolerance: Eigenvalues within this share of the largest magnitude count as zero.
    """

    def gradients() -> Iterable[Tensor]:
        terms = losses()
        for loss in [terms] if isinstance(terms, Tensor) else terms:
            yield flat(torch.autograd.grad(loss, parameters, create_graph=True, materialize_grads=True))

    def times(gradient: Tensor, vector: Tensor) -> Tensor:
        if not gradient.requires_grad:  # the loss is linear
            return torch.zeros_like(vector)
        return flat(torch.autograd.grad(gradient, parameters, vector, retain_graph=True, materialize_grads=True))

    with sdpa_kernel(SDPBackend.MATH), torch.backends.cudnn.flags(enabled=False):  # these have no second derivatives
        gradient = torch.stack([each.detach() for each in gradients()]).sum(0)
        if exact := len(gradient) <= exact_up_to:
            basis = torch.eye(len(gradient)).to(gradient)
            hessian = sum(torch.stack([times(g, row) for row in basis]).cpu().double() for g in gradients())
            values, vectors = torch.linalg.eigh(hessian)
            weights, lowest, uncertainty = torch.full_like(values, 1 / len(values)), vectors[:, 0].to(gradient), 0.0
        else:
            values, weights, lowest, uncertainty = _estimate(
                lambda v: sum((times(g, v) for g in gradients()), torch.zeros_like(v)), gradient, steps, restarts
            )
    direction = -lowest if lowest @ gradient > 0 else lowest
    zero = tolerance * values.abs().max().item()
    return Spectrum(values, weights, exact, zero, uncertainty, gradient.norm().item(), direction)


def _estimate(product: Product, like: Tensor, steps: int, restarts: int) -> tuple[Tensor, Tensor, Tensor, float]:
    """Stochastic Lanczos quadrature (Ghorbani, Krishnan and Xiao 2019)."""
    generator = torch.Generator().manual_seed(0)
    starts = (torch.randn(len(like), generator=generator).to(like) for _ in range(restarts))
    runs = [_lanczos(product, start, min(steps, len(like))) for start in starts]
    values, order = torch.cat([run[0] for run in runs]).sort()
    _, _, lowest, uncertainty = min(runs, key=lambda run: run[0][0].item())
    return values, torch.cat([run[1] for run in runs])[order] / restarts, lowest, uncertainty


def _lanczos(product: Product, start: Tensor, steps: int) -> tuple[Tensor, Tensor, Tensor, float]:
    basis = start.new_zeros(steps, len(start))
    tridiagonal = torch.zeros(steps + 1, steps + 1, dtype=torch.float64)
    vector = start / start.norm()
    for k in range(steps):
        basis[k] = vector
        w = product(vector)
        tridiagonal[k, k], size = (w @ vector).item(), w.norm().item()
        for _ in range(2):  # rounding brings found directions back unless they are projected out twice
            w = w - (basis[: k + 1] @ w) @ basis[: k + 1]
        tridiagonal[k + 1, k] = rest = w.norm().item()
        if rest <= 1e-6 * size:
            break
        vector = w / rest
    values, vectors = torch.linalg.eigh(tridiagonal[: k + 1, : k + 1])  # reads the lower triangle
    residual = rest * vectors[-1, [0, -1]].abs().max().item()
    return values, vectors[0].square(), vectors[:, 0].to(basis) @ basis[: k + 1], residual
