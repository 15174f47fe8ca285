"""The testable parts of a claim, and their verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass

from zoo.reports.comparison import Comparison, is_share
from zoo.reports.measurements import Measurements
from zoo.reports.statistics import Estimate

Part = Comparison | Measurements
Side = str | float  # an arm's name, `ARM - ARM`, or a fixed number


@dataclass(frozen=True)
class Check:
    """In one part of a study, `metric` is `higher` on one side than on the side `than`, or the two are `alike`."""

    says: str
    part: str
    metric: str
    than: Side
    higher: Side | None = None
    alike: Side | None = None
    within: float = 0.0

    @property
    def sides(self) -> list[Side]:
        """The two that are compared."""
        return [side for side in (self.higher, self.alike, self.than) if side is not None]

    @property
    def arms(self) -> list[str]:
        """The names of the arms in them."""
        return [name for side in self.sides if isinstance(side, str) for name in side.split(" - ")]

    def judge(self, part: Part) -> tuple[str, str]:
        """`held`, `failed` or `unclear`, by the 95% interval of the paired difference; and that evidence.

        A run that diverged has an accuracy of 0, and leaves any other metric unclear.
        """
        arms, share = [part[name] for name in self.arms], is_share(self.metric)
        diverged = "; ".join(
            f"{arm.name} diverged in {arm.diverged} of {len(arm.runs)}" for arm in arms if arm.diverged
        )
        if diverged and not share:
            return "unclear", diverged
        if self.arms == self.sides and not diverged:
            difference = arms[0].minus(arms[1], self.metric)
        else:
            difference = Estimate.paired(*(self._values(part, side) for side in self.sides))  # type: ignore[arg-type]
        evidence = difference.text(share, signed=True) + " points" * share + f" ({diverged})" * bool(diverged)
        if self.alike is None:
            return {1: "held", -1: "failed", 0: "unclear"}[difference.sign], evidence
        nearest, furthest = abs(difference.mean) - difference.margin, abs(difference.mean) + difference.margin
        return "held" if furthest <= self.within else "failed" if nearest > self.within else "unclear", evidence

    def _values(self, part: Part, side: Side) -> dict[int, float]:
        if not isinstance(side, str):
            return dict.fromkeys(part[self.arms[0]].summaries, side)
        arms = [part[name] for name in side.split(" - ")]
        lost = [{seed: 0.0 for seed, run in arm.summaries.items() if run["status"] == "diverged"} for arm in arms]
        first, *others = (zeros | arm.values(self.metric) for zeros, arm in zip(lost, arms, strict=True))
        return {seed: value - sum(other[seed] for other in others) for seed, value in first.items()}


def overall(verdicts: Sequence[str]) -> str:
    """A claim holds only if all its parts do, and fails if any does."""
    return "failed" if "failed" in verdicts else "unclear" if "unclear" in verdicts else "held"
