"""A study's figure, from its rows of panels. docs/studies.md gives their format."""

from collections.abc import Mapping
from itertools import cycle, zip_longest
from typing import Any

import numpy as np

from zoo.reports import panels
from zoo.reports.curves import log_scale
from zoo.reports.page import COLOURS, Section

Panel = dict[str, Any]


def draw(section: Section, name: str, rows: list[list[Panel]], parts: Mapping[str, Any]) -> None:
    """Add the figure to a section."""
    columns = max(map(len, rows))
    with section.figure(name, columns, len(rows), height=3.2) as grid:
        for row, places in zip(rows, grid.reshape(-1, columns), strict=True):
            for axes, panel in zip_longest(places, row):
                if panel is None:
                    axes.remove()
                else:
                    _panel(axes, parts[panel["part"]], panel)


def _panel(axes: Any, part: Any, panel: Panel) -> None:
    if "curves" in panel:
        panels.curves(axes, part, panel["curves"])
        axes.legend(fontsize=8)
    elif "metrics" in panel:
        panels.intervals(axes, part, panel["metrics"], panel.get("across"))
    elif panel.keys() & {"map", "lines", "dots"}:
        _measured(axes, part, panel)
    else:
        panels.loss_lines(axes, part)
    axes.set(**{name: panel[name] for name in ("title", "xlabel", "ylabel") if name in panel})


def _measured(axes: Any, part: Any, panel: Panel) -> None:
    """A map is `[left, right, bottom, top]` and rows of values. Lines and dots are `[xs, ys]`."""
    arms = [arm for arm in part.arms if arm.name in panel.get("arms", [arm.name])]
    for arm, colour in zip(arms, cycle(COLOURS)):
        seeds = list(arm.summaries.values())[: 1 if "map" in panel or panel.get("one_seed") else None]
        if lines := [each[panel["lines"]] for each in seeds if panel.get("lines") in each]:
            panels.mean_curve(axes, lines[0][0], np.array([y for _, y in lines]), arm.name, colour)
        if dots := [each[panel["dots"]] for each in seeds if panel.get("dots") in each]:
            axes.scatter(*np.concatenate(dots, 1), s=9, color=colour, alpha=0.7, label=arm.name)
    if "map" in panel:
        extent, values = next(iter(part[panel["of"]].summaries.values()))[panel["map"]]
        colours, alpha = ("Greys", 0.35) if "lines" in panel else ("Blues", 0.9)
        picture = axes.imshow(values, colours, extent=extent, origin="lower", aspect="auto", alpha=alpha)
        axes.set(xlim=extent[:2], ylim=extent[2:])
        axes.grid(False)
        if not axes.get_legend_handles_labels()[0]:
            axes.figure.colorbar(picture, ax=axes)
    for which in panel.get("log", ""):
        log_scale(axes, which, span=1)
    if len(axes.get_legend_handles_labels()[0]) > 1:
        axes.legend(fontsize=7, frameon=True, framealpha=0.8, edgecolor="none")
