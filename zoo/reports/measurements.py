"""What a study measured directly, with no run of its own, in the shape of a comparison."""

from collections.abc import Mapping
from typing import Any

from zoo.reports.comparison import Outcome, is_share

Found = dict[str, dict[str, Any]]  # by arm and name: numbers, texts, and lists for the figure


class Measurements:
    """Arms over seeds."""

    def __init__(self, title: str, by_seed: Mapping[int, Found]) -> None:
        self.title, self.arms = title, [Outcome(name, {}) for name in next(iter(by_seed.values()))]
        for arm in self.arms:
            arm.summaries = {seed: {"status": "finished", **found[arm.name]} for seed, found in by_seed.items()}

    def __getitem__(self, name: str) -> Outcome:
        return {arm.name: arm for arm in self.arms}[name]

    def rows(self) -> list[dict[str, Any]]:
        """For results.csv: a row for each arm and seed, without the lists."""
        return [
            {"value": arm.name, "seed": seed} | {k: v for k, v in summary.items() if not isinstance(v, list)}
            for arm in self.arms
            for seed, summary in arm.summaries.items()
        ]

    def table(self) -> tuple[list[str], list[list[str]]]:
        """A header and a row for each arm."""
        names = list(dict.fromkeys(name for row in self.rows() for name in row))[3:]  # after value, seed and status

        def cell(arm: Outcome, name: str) -> str:
            first = next(iter(arm.summaries.values())).get(name)
            return first if isinstance(first, str) else arm.estimate(name).text(is_share(name))

        rows = [[arm.name, *(cell(arm, name) for name in names)] for arm in self.arms]
        return ["", *(name + " %" * is_share(name) for name in names)], [row for row in rows if set(row[1:]) - {"-"}]

    def notes(self) -> list[str]:
        """There are none."""
        return []
