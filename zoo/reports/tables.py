"""What regressors and PCA make of their data."""

from typing import Any

import numpy as np

from zoo.reports.page import COLOURS, Section


def fit(found: dict[str, Any], split: str) -> Section:
    """Predictions and their errors against the truth, in the target's units."""
    true, said = np.array(found["points"]).T
    section = Section(f"Predictions of {found['target']} ({split})")
    with section.figure(f"fit-{split}", columns=2, height=3.6) as (answers, errors):
        answers.scatter(true, said, s=10, alpha=0.6)
        answers.axline((true.mean(), true.mean()), slope=1, color=COLOURS[1], linewidth=1)
        answers.set(title="Predicted", xlabel="true")
        errors.scatter(said, said - true, s=10, alpha=0.6)
        errors.axhline(0, color=COLOURS[1], linewidth=1)
        errors.set(title="Error", xlabel="predicted")
    return section


def components(found: dict[str, Any], split: str) -> Section:
    """The variance that each component explains, and held-out samples along the first two."""
    shares, (first, second, labels) = 100 * np.array(found["shares"]), np.array(found["points"]).T
    section = Section(f"Principal components ({split})")
    with section.figure(f"components-{split}", columns=2, height=4) as (bars, plane):
        bars.bar(np.arange(len(shares)) + 1, shares)
        bars.set(title=f"Variance explained: {shares.sum():.1f}% in all", xlabel="component")
        bars.locator_params(axis="x", integer=True)
        for label, name in enumerate(found["classes"] or [""]):
            plane.scatter(first[labels == label], second[labels == label], s=10, alpha=0.7, label=name[:24])
        plane.set(xlabel="component 1", ylabel="component 2")
        if 0 < len(found["classes"]) <= len(COLOURS):
            plane.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return section
