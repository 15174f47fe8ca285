"""Plots of arms, for comparisons and studies."""

import math
from itertools import cycle
from typing import Any

import numpy as np

from zoo.reports.comparison import Comparison, is_share
from zoo.reports.curves import log_scale, series
from zoo.reports.page import COLOURS


def intervals(axes: Any, comparison: Comparison, metrics: dict[str, str], across: str | None = None) -> None:
    """Means with 95% intervals, and each seed as a faint dot: a colour per metric, or per arm `across` a setting."""
    arms = comparison.arms
    places = list(dict.fromkeys(arm.columns[across] if across else arm.name for arm in arms))
    lines: dict[str, list[tuple[int, Any, str]]] = {}
    for label, metric in metrics.items():
        for arm in arms:
            others = ", ".join(value for key, value in arm.columns.items() if key != across)
            place = places.index(arm.columns[across] if across else arm.name)
            lines.setdefault(others if across else label, []).append((place, arm, metric))
    for i, ((label, points), colour) in enumerate(zip(lines.items(), cycle(COLOURS))):
        shift, scale = 0.12 * (i - (len(lines) - 1) / 2), 100 if is_share(points[0][2]) else 1
        x = np.array([place + shift for place, _, _ in points])
        estimates = [arm.estimate(metric) for _, arm, metric in points]
        means = scale * np.array([estimate.mean for estimate in estimates])
        margins = scale * np.array([estimate.margin if math.isfinite(estimate.margin) else 0 for estimate in estimates])
        axes.errorbar(
            x, means, margins, fmt="o-" if across else "o", color=colour, capsize=3, markersize=4, label=label
        )
        for where, (_, arm, metric) in zip(x, points, strict=True):
            values = scale * np.array(list(arm.values(metric).values()))
            axes.plot([where] * len(values), values, ".", color=colour, alpha=0.35)
            if arm.diverged and (across or i == 0):
                style = {"color": COLOURS[4], "rotation": 90, "ha": "center", "transform": axes.get_xaxis_transform()}
                axes.text(where, 0.03, f"{arm.diverged} diverged", **style)
    long = max(map(len, places)) * len(places) > 70 * axes.get_position().width / 0.8
    axes.set_xticks(range(len(places)), places, rotation=30 * long, ha="right" if long else "center")
    axes.set_xlim(-0.5, len(places) - 0.5)
    if scale > 1:
        low, high = axes.get_ylim()
        axes.set_ylim(low if " - " in points[0][2] else max(low, 0), min(high, 102))
    elif not points[0][2].startswith("log "):
        log_scale(axes)
    if len(lines) > 1:
        axes.legend()


def curves(axes: Any, comparison: Comparison, metric: str, against: str = "step") -> None:
    """Each arm's mean curve, in a band from its lowest seed to its highest."""
    scale = 100 if is_share(metric) else 1
    for arm, colour in zip(comparison.arms, cycle(COLOURS)):
        seeds = [points for rows in arm.curves.values() if len((points := series(rows, metric, against))[0])]
        if length := min((len(x) for x, _ in seeds), default=0):
            x, y = (np.array([seed[i][:length] for seed in seeds]) for i in (0, 1))
            mean_curve(axes, x.mean(0), scale * y, arm.name + " (diverged)" * bool(arm.diverged), colour)
    axes.set_xlabel("update" if against == "step" else against)
    ends = [line.get_xdata()[-1] for line in axes.lines]
    if ends and max(ends) > 8 * min(ends):
        log_scale(axes, "x", span=1)
    if scale == 1:
        log_scale(axes)


def mean_curve(axes: Any, x: Any, y: np.ndarray, label: str, colour: str) -> None:
    """`y` has a row per seed."""
    axes.plot(x, y.mean(0), color=colour, label=label, marker="o" if len(x) <= 12 else "", markersize=3)
    axes.fill_between(x, y.min(0), y.max(0), color=colour, alpha=0.15, linewidth=0)


def loss_lines(axes: Any, comparison: Comparison) -> None:
    """What `LossLine` recorded, over the seeds of the last arm that has it."""
    for arm in comparison.arms[::-1]:
        found = [run.findings("training").get("line", {}).get("history") for run in arm.runs.values()]
        if lines := [history[-1] for history in found if history]:
            for split, colour in zip(lines[0]["losses"], COLOURS, strict=False):
                mean_curve(axes, lines[0]["places"], np.array([line["losses"][split] for line in lines]), split, colour)
            axes.set_xticks([-1, 0, 1, 2], ["-1", f"0\n{comparison.arms[0].name}", f"1\n{arm.name}", "2"])
            log_scale(axes)
            axes.legend()
            return
