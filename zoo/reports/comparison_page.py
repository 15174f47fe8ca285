"""The report and results.csv of a comparison."""

from pathlib import Path

from datamodules.storage import write_text
from zoo.reports import panels
from zoo.reports.comparison import Comparison, is_share
from zoo.reports.diagnostics import RECORDED_CURVES, RECORDED_RESULTS
from zoo.reports.page import Section, write_page
from zoo.runs.folder import columns_of, csv_text

METHOD = (
    "Each ± is a 95% interval over seeds. The difference is in the validation score, from the first arm, seed by seed. "
    "A low training score points to poor optimisation; a high one with a low validation score, to overfitting."
)
FOLD_METHOD = (
    "Each fold scores the last weights of a run on the other folds. The ± is a 95% interval over folds; their "
    "runs share training data, so it is somewhat too narrow."
)


def write_results(folder: Path, rows: list[dict]) -> None:
    """Write results.csv."""
    write_text(folder / "results.csv", csv_text(rows, columns_of(rows)))


def write_comparison(comparison: Comparison, folder: Path) -> dict[str, bytes]:
    """Write results.csv and report.html, and return the figures as PNGs by name."""
    write_results(folder, comparison.rows())
    sections = [_scores(comparison), _curves(comparison), *_recorded(comparison)]
    return write_page(
        folder / "report.html", comparison.title, FOLD_METHOD if comparison.over == "folds" else METHOD, {}, sections
    )


def _scores(comparison: Comparison) -> Section:
    """The table, and training beside validation scores."""
    section = Section("Scores", comparison.notes(), *comparison.table())
    with section.figure("scores", height=3.4) as (axes,):
        panels.intervals(axes, comparison, {"training": comparison.training_metric, "validation": comparison.metric})
        axes.set_title(_label(comparison.metric).partition(" ")[2].capitalize())
    return section


def _label(metric: str) -> str:
    return metric.replace("val/", "Validation ").replace("step/", "Training ") + " (%)" * is_share(metric)


def _curves(comparison: Comparison) -> Section:
    section = Section("Curves", [f"Means over {comparison.over}. A band runs from the lowest to the highest."])
    with section.figure("curves", columns=2, rows=2) as grid:
        plots = [(metric, against) for metric in (comparison.metric, "step/loss") for against in ("step", "seconds")]
        for axes, (metric, against) in zip(grid, plots, strict=True):
            panels.curves(axes, comparison, metric, against)
            axes.set_title(_label(metric))
        if grid[2].lines:
            grid[2].legend(fontsize=8)
    return section


def _recorded(comparison: Comparison) -> list[Section]:
    """What the callbacks measured, which explains the scores."""
    arms = comparison.arms
    results = {key: label for key, label in RECORDED_RESULTS.items() if any(arm.values(key) for arm in arms)}
    logged = {name for arm in arms for rows in arm.curves.values() for row in rows for name in row}
    curves = {key: label for key, label in RECORDED_CURVES.items() if key in logged}
    rows = [[arm.name, *(arm.estimate(key).text() for key in results)] for arm in arms] if results else []
    section = Section("What the callbacks recorded", header=["arm", *results.values()], rows=rows)
    if curves:
        columns = min(3, len(curves))
        with section.figure("recorded", columns, rows=-(-len(curves) // columns)) as grid:
            for axes, (key, label) in zip(grid, curves.items(), strict=False):
                panels.curves(axes, comparison, key)
                axes.set_title(label)
            for axes in grid[len(curves) :]:
                axes.remove()
            grid[0].legend(fontsize=8)
    return [section] if results or curves else []
