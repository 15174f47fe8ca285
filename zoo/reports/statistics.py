"""Means over seeds with their 95% intervals."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scipy.special import stdtrit


@dataclass(frozen=True)
class Estimate:
    """A mean of `count` values, and the half-width of its 95% interval by Student's t. One value has no interval."""

    mean: float
    margin: float
    count: int

    @classmethod
    def of(cls, values: Sequence[float], resolution: float = 0.0) -> "Estimate":
        """`resolution` is the least margin: values on a coarse grid can agree exactly by chance."""
        n = len(values)
        if n < 2:
            return cls(values[0] if values else math.nan, math.inf, n)
        margin = float(stdtrit(n - 1, 0.975)) * statistics.stdev(values) / math.sqrt(n)
        return cls(statistics.fmean(values), max(margin, resolution), n)

    @classmethod
    def paired(cls, first: Mapping[int, float], second: Mapping[int, float], resolution: float = 0.0) -> "Estimate":
        """Of `first - second`, seed by seed, which cancels the luck that two arms share."""
        return cls.of([first[seed] - second[seed] for seed in first if seed in second], resolution)

    @property
    def sign(self) -> int:
        """1 or -1 if the whole interval lies on that side of zero, else 0."""
        return (self.mean > self.margin) - (self.mean < -self.margin)

    def text(self, percent: bool = False, signed: bool = False) -> str:
        """Such as `91.20 ± 0.31`."""
        if not self.count:
            return "-"
        scale, size = 100 if percent else 1, abs(self.mean)
        digits = 2 if percent or not size else max(0, 2 - math.floor(math.log10(size)))  # three significant ones
        form = f",.{digits}f" if digits <= 6 and size < 1e7 else ".1e"
        mean = f"{scale * self.mean:{'+' * signed}{form}}"
        return f"{mean} ± {scale * self.margin:{form}}" if self.count > 1 and self.margin else mean
