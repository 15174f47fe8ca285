"""Principal component analysis: the orthogonal directions in which the data varies most (Pearson 1901).

They are the leading eigenvectors of the covariance, which one pass over the data gives.
"""

from typing import Any

import torch
from torch import Tensor, nn

from datamodules.errors import require
from zoo.tasks.projector import Projector


class Projection(nn.Module):
    """From samples to their `(B, K)` coordinates, and back."""

    components: Tensor  # (K, D)
    variances: Tensor  # along each
    total_variance: Tensor

    def __init__(self, features: int, components: int) -> None:
        super().__init__()
        self.mean = nn.Parameter(torch.zeros(features))  # a Trainer needs a parameter, though no gradient moves it
        self.register_buffer("components", torch.eye(components, features))
        self.register_buffer("variances", torch.zeros(components))
        self.register_buffer("total_variance", torch.tensor(0.0))

    @torch.no_grad()
    def solve(self, mean: Tensor, covariance: Tensor) -> None:
        """Take the components from the data's moments. Each one's largest entry is positive."""
        variances, directions = (each.flip(-1)[..., : len(self.variances)] for each in torch.linalg.eigh(covariance))
        self.components.copy_((directions * directions.gather(0, directions.abs().argmax(0, True)).sign()).T)
        self.variances.copy_(variances.clamp(min=0))
        self.total_variance.copy_(covariance.trace())
        self.mean.copy_(mean)

    def forward(self, x: Tensor) -> Tensor:
        return (x.flatten(1) - self.mean) @ self.components.T

    def inverse(self, coordinates: Tensor) -> Tensor:
        """The `(B, D)` points that have these coordinates."""
        return coordinates @ self.components + self.mean


class PCA(Projector):
    """Principal components of a table or of images. `predict` gives each input's coordinates.

    Args:
        components: How many to keep.
    """

    def __init__(self, components: int = 2, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require(1 <= components <= self.features, f"components must be from 1 to {self.features}, not {components}.")
        self.net = Projection(self.features, components)
