"""Tables that are drawn from a formula, as in the courses' first chapters."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.random import RandomState  # the generator whose stream numpy keeps frozen

from datamodules.base import Split
from datamodules.errors import require
from datamodules.tabular.base import TableDataModule

if TYPE_CHECKING:
    import pandas as pd


class _Synthetic(TableDataModule):
    """The columns are x1, x2 and so on, and the target y.

    Args:
        samples: Training rows.
        noise: The deviation of the normal noise in the targets, or for XOR in the points.
        val_size: Further rows for validation, which are always drawn alike.
        test_size: Further rows for testing.
        draw: The seed of the training rows. With null it is the run's, so that seeds differ in their data too.
    """

    def __init__(
        self,
        samples: int = 1000,
        noise: float = 0.1,
        val_size: int = 1000,
        test_size: int = 1000,
        draw: int | None = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(val_size=0, test_size=0, **kwargs)
        require(
            samples >= 2 and min(noise, val_size, test_size) >= 0, "samples must be at least 2, and nothing negative."
        )
        self.counts, self.noise = {"train": samples, "val": val_size, "test": test_size}, noise
        self.draw = torch.initial_seed() % 2**32 if draw is None else draw

    def sample(self, rng: RandomState, count: int, part: Split) -> tuple[np.ndarray, np.ndarray]:
        """`(N, D)` features and N targets."""
        raise NotImplementedError

    def has_own(self, split: Split) -> bool:
        return self.counts[split] > 0 and not (split == "val" and self.fold)

    def read(self, part: Split) -> "pd.DataFrame":
        import pandas as pd

        rng = RandomState([self.draw if part == "train" else 0, *part.encode()])
        x, y = self.sample(rng, self.counts[part], part)
        return pd.DataFrame({f"x{i}": column for i, column in enumerate(x.T, 1)} | {"y": y})


class SyntheticRegression(_Synthetic):
    """`y = x·w + b`, plus noise, for normal features. The defaults are the textbook's.

    Args:
        weights: w.
        bias: b.
        features: If there are more than weights, those repeat.
        outliers: The share of the training targets that are too high by ten deviations.
    """

    def __init__(
        self,
        weights: Sequence[float] = (2, -3.4),
        bias: float = 4.2,
        features: int | None = None,
        outliers: float = 0.0,
        noise: float = 0.01,
        **kwargs: Any,
    ) -> None:
        super().__init__(noise=noise, **kwargs)
        require(len(weights) and (features is None or features >= 1), "There must be a weight and a feature.")
        require(0 <= outliers < 1, f"outliers is a share from 0 to below 1, not {outliers}.")
        self.weights, self.bias, self.outliers = np.resize(weights, features or len(weights)), bias, outliers

    def sample(self, rng: RandomState, count: int, part: Split) -> tuple[np.ndarray, np.ndarray]:
        x = rng.randn(count, len(self.weights))
        y = x @ self.weights + self.bias + self.noise * rng.randn(count)
        return x, y + 10 * y.std() * (rng.rand(count) < self.outliers * (part == "train"))


class Polynomial(_Synthetic):
    """The textbook's cubic `5 + 1.2 x - 3.4 x²/2! + 5.6 x³/3!`, plus noise, for x from -2 to 2.

    Args:
        degree: The features are `xⁱ / i!` up to this power, so it sets the size of a linear model.
    """

    def __init__(self, degree: int = 3, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require(1 <= degree <= 50, f"degree must be from 1 to 50, not {degree}.")
        self.degree = degree

    def sample(self, rng: RandomState, count: int, part: Split) -> tuple[np.ndarray, np.ndarray]:
        x = rng.uniform(-2, 2, count)
        powers = np.stack([x**i / float(math.factorial(i)) for i in range(1, max(3, self.degree) + 1)], 1)
        return powers[:, : self.degree], 5 + powers[:, :3] @ [1.2, -3.4, 5.6] + self.noise * rng.randn(count)


class NoisySine(_Synthetic):
    """`2 sin x + x^0.8` for x from 0 to 5. As in the textbook, only the training targets have noise."""

    def __init__(self, samples: int = 50, noise: float = 0.5, **kwargs: Any) -> None:
        super().__init__(samples=samples, noise=noise, **kwargs)

    def sample(self, rng: RandomState, count: int, part: Split) -> tuple[np.ndarray, np.ndarray]:
        x = rng.uniform(0, 5, count)
        return x[:, None], 2 * np.sin(x) + x**0.8 + self.noise * rng.randn(count) * (part == "train")


class XOR(_Synthetic):
    """Points in the square from -1 to 1, whose classes 0 and 1 alternate like a chessboard's. No line parts them.

    Args:
        cells: Along each side of the board.
    """

    def __init__(self, cells: int = 2, noise: float = 0.0, **kwargs: Any) -> None:
        super().__init__(noise=noise, **kwargs)
        require(cells >= 2, f"cells must be at least 2, not {cells}.")
        self.cells = cells

    def sample(self, rng: RandomState, count: int, part: Split) -> tuple[np.ndarray, np.ndarray]:
        x = rng.uniform(-1, 1, (count, 2))
        return x + self.noise * rng.randn(count, 2), ((x + 1) / 2 * self.cells).astype(int).sum(1) % 2
