"""How each recipe is measured, and what it is compared with."""

from dataclasses import dataclass

import yaml

from records.store import FOLDER


@dataclass(frozen=True)
class Plan:
    """An entry of docs/measured/plans.yaml. A recipe without one has the defaults."""

    published: str = ""
    score: str = "test/accuracy"
    flags: str = ""
    folds: int = 0  # with any, `zoo crossval` takes the place of `fit` and `test`
    seeds: int = 0  # by default three if a run is short, and otherwise one
    needs: str = "a GPU"  # why it has no figures, if it has none

    def command(self, name: str) -> str:
        """What follows `zoo`."""
        return f"{'crossval' if self.folds else 'fit'} --config {name} {self.flags}".strip()


def plans() -> dict[str, Plan]:
    """By the recipe's name."""
    return {name: Plan(**plan) for name, plan in yaml.safe_load((FOLDER / "plans.yaml").read_text("utf-8")).items()}
