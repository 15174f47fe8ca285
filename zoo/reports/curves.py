"""Training curves."""

from typing import Any

import numpy as np
from matplotlib.ticker import FuncFormatter, NullFormatter

from zoo.reports.page import COLOURS, Section
from zoo.runs.folder import Row


def series(rows: list[Row], name: str, against: str = "step") -> tuple[np.ndarray, np.ndarray]:
    """The finite values of one column, and where each was logged."""
    points = np.array([(row[against], row[name]) for row in rows if name in row]).reshape(-1, 2)
    x, y = points[np.isfinite(points[:, 1])].T
    return x, y


def log_scale(axes: Any, which: str = "y", span: float = 30) -> None:
    """Make an axis logarithmic if its values span more than a factor of `span`, with plain numbers as labels."""
    limits = axes.dataLim
    low, high = (limits.minposy, limits.ymax) if which == "y" else (limits.minposx, limits.xmax)
    if 0 < low < high / span:
        axes.set(**{f"{which}scale": "log"})
        axis = getattr(axes, f"{which}axis")
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())


def curves(rows: list[Row], metric: str | None) -> Section:
    """The loss, the score that picks the best checkpoint, and the learning rate, by update."""
    section = Section("Curves")
    names = list(dict.fromkeys(["loss", (metric or "val/loss").partition("/")[2]]))
    with section.figure("curves", columns=len(names) + 1) as panels:
        panels[0].plot(*series(rows, "step/loss"), color=COLOURS[0], alpha=0.3, linewidth=1)
        for axes, name in zip(panels, names, strict=False):
            for split, label, colour in (("train", "training", COLOURS[0]), ("val", "validation", COLOURS[1])):
                x, y = series(rows, f"{split}/{name}")
                axes.plot(x, y, color=colour, label=label, marker="o" if len(x) <= 20 else "", markersize=3)
            axes.set(title=name.capitalize(), xlabel="update")
            axes.legend()
        log_scale(panels[0])
        panels[-1].plot(*series(rows, "step/lr"), color=COLOURS[2], marker=".", markersize=2)
        panels[-1].set(title="Learning rate", xlabel="update", ylim=(0, None))
    return section
