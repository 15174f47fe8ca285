"""What each callback recorded in one run."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import colormaps

from zoo.reports.curves import log_scale, series
from zoo.reports.page import COLOURS, Section

History = list[dict[str, Any]]

# What a comparison shows of them.
RECORDED_CURVES = {
    "batch/noise_scale": "Gradient noise scale (samples)",
    "warmup/lr": "Learning rate",
    "warmup/gradient_norm": "Gradient norm",
    "warmup/update_ratio": "Update-to-weight ratio",
    "batchnorm/gap": "Batch against running statistics",
    "gradient/norm": "Gradient norm",
}
RECORDED_RESULTS = {
    "batch/seconds_per_update": "seconds per update",
    "batch/seconds_per_epoch": "seconds per epoch",
    "batch/noise_scale": "noise scale",
    "warmup/peak_gradient_norm": "peak gradient norm",
    "warmup/peak_update_ratio": "peak update ratio",
    "batchnorm/gap": "last statistics gap",
    "gradient/norm": "late gradient norm",
    "hessian/largest": "largest eigenvalue",
    "hessian/positive_share": "positive share",
    "sharpness/value": "sharpness",
    "memory/measured_bytes": "peak bytes",
}
MOST_LAYERS_NAMED = 12


def _over_time(section: Section, name: str, history: History, titles: dict[str, str]) -> None:
    with section.figure(name, columns=len(titles), height=2.6) as grid:
        for axes, (key, title) in zip(grid, titles.items(), strict=True):
            x, y = series([row for row in history if row.get(key) is not None], key)
            axes.plot(x, y, marker="o" if len(x) <= 20 else "", markersize=3)
            axes.set(title=title, xlabel="update")
            log_scale(axes)


def _shades(count: int) -> np.ndarray:
    return colormaps["viridis"](np.linspace(0, 0.9, count))


def batch(history: History, results: dict[str, Any]) -> Section:
    section = Section("Batch size", ["Batches much larger than the gradient noise scale save few updates."])
    titles = {"size": "Batch size", "seconds_per_update": "Seconds per update", "noise_scale": "Gradient noise scale"}
    _over_time(section, "batch-size", history, titles)
    return section


def warmup(history: History, results: dict[str, Any]) -> Section:
    section = Section("Warm-up")
    _over_time(
        section,
        "warmup",
        history,
        {key: RECORDED_CURVES[f"warmup/{key}"] for key in ("lr", "gradient_norm", "update_ratio")},
    )
    return section


def batchnorm(history: History, results: dict[str, Any]) -> Section:
    section = Section("BatchNorm", ["Activations are each weight layer's input. The gap is in running deviations."])
    shown = [history[i] for i in np.unique(np.linspace(0, len(history) - 1, 5).round().astype(int))]
    titles = ("Activations: mean", "Deviation", "Share of zeros", "Gap to running statistics")
    with section.figure("batchnorm", columns=4, height=2.8) as grid:
        for row, colour in zip(shown, _shades(len(shown)), strict=True):
            for axes, values in zip(grid, [*np.array(row["layers"]).reshape(-1, 3).T, row["gaps"]], strict=True):
                axes.plot(range(1, len(values) + 1), values, ".-", color=colour, label=f"update {row['step']}")
        for axes, title in zip(grid, titles, strict=True):
            axes.set(title=title, xlabel="BatchNorm layer" if axes is grid[3] else "layer")
            axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        log_scale(grid[1])
        grid[0].legend(fontsize=7)
    return section


def gradient(history: History, results: dict[str, Any]) -> Section:
    notes = ["A flat loss beside a large gradient is a plateau; only a vanishing gradient marks a critical point."]
    section = Section("Gradient norm", notes + [f"At the end: {results.get('verdict')}."] * ("verdict" in results))
    steps, layers = [row["step"] for row in history], list(history[-1]["layers"])
    with section.figure("gradient-norm", columns=3) as (loss, overall, each):
        loss.plot(*series(history, "loss"), linewidth=1)
        overall.plot(*series(history, "norm"), color=COLOURS[1], linewidth=1)
        for layer, colour in zip(layers, _shades(len(layers)), strict=True):
            each.plot(
                steps, [row["layers"].get(layer, np.nan) for row in history], color=colour, linewidth=1, label=layer
            )
        for axes, title in ((loss, "Loss"), (overall, "Gradient norm"), (each, "By layer (first is darkest)")):
            axes.set(title=title, xlabel="update")
            log_scale(axes)
        if 0 < len(layers) <= MOST_LAYERS_NAMED:
            each.legend(fontsize=7, loc="upper left", bbox_to_anchor=(1, 1))
    return section


def hessian(history: History, results: dict[str, Any]) -> Section:
    last = history[-1]
    notes = [
        f"Curvature: {last['verdict']} ({last['method']}). Eigenvalues run from {last['smallest']:.3g} to "
        f"{last['largest']:.3g}, and {last['positive_share']:.1%} are above the tolerance of {last['tolerance']:.2g}.",
        f"The gradient's norm is {last['gradient_norm']:.3g}. This is a critical point only if that is nearly zero.",
    ]
    if last["method"] != "exact":
        notes.append("Lanczos's method finds the extremes well. It blurs eigenvalues near zero, so the share is rough.")
    section = Section("Hessian", notes)
    with section.figure("hessian", columns=2 if last["escape"] else 1) as grid:
        grid[0].hist(last["eigenvalues"], bins=60, weights=last["weights"])
        log_scale(grid[0], span=1)
        grid[0].set(title="Share of eigenvalues", xlabel="eigenvalue")
        if last["escape"]:
            distance, loss = np.array(last["escape"]).T
            change = loss - loss[distance == 0]
            near = change <= max(-3 * change.min(), np.sort(change)[4])  # further out, the walls dwarf the dip
            grid[1].plot(distance[near], change[near], ".-", color=COLOURS[1])
            grid[1].set(title="Change of the loss along the escape direction", xlabel="distance")
    return section


def sharpness(history: History, results: dict[str, Any]) -> Section:
    section = Section(
        "Sharpness", [f"Near the last weights the loss rises by up to {results['value']:.3g}% of 1 + loss."]
    )
    with section.figure("sharpness", columns=min(2, len(history)), height=2.6) as (ascent, *rest):
        ascent.plot(history[-1]["ascent"], "o-", markersize=3)
        ascent.set(title="Loss while climbing within the box", xlabel="step of the ascent")
        for over_time in rest:
            over_time.plot(*series(history, "value"), "o-", color=COLOURS[1], markersize=3)
            over_time.set(title="Sharpness", xlabel="update")
    return section


def line(history: History, results: dict[str, Any]) -> Section:
    section = Section("Loss along a line")
    with section.figure("loss-line") as (axes,):
        for split, losses in history[-1]["losses"].items():
            axes.plot(history[-1]["places"], losses, label=split)
        axes.set(title="Loss", xlabel="place on the line")
        axes.legend()
        log_scale(axes)
    return section


def memory(history: History, results: dict[str, Any]) -> Section:
    kinds, layers = ("parameters", "gradients", "optimizer state", "activations"), history[-1]["layers"]
    predicted, measured = (results[f"{name}_bytes"] / 1e6 for name in ("predicted", "measured"))
    section = Section(
        "Memory",
        [f"For batches of {results['batch_size']:,}: {predicted:,.2f} MB predicted, {measured:,.2f} MB measured."],
    )
    largest = set(sorted(layers, key=lambda name: -sum(layers[name]))[: 2 * MOST_LAYERS_NAMED])
    names = [name for name in layers if name in largest]
    with section.figure("memory", columns=2, height=1.6 + 0.16 * len(names), width_ratios=(3, 1)) as (each, total):
        sizes, totals = np.array([layers[name] for name in names]) / 1e6, np.sum(list(layers.values()), 0) / 1e6
        for k, kind in enumerate(kinds):
            each.barh(names, sizes[:, k], left=sizes[:, :k].sum(1), label=kind)
            total.bar("predicted", totals[k], bottom=totals[:k].sum())
        total.bar("measured", measured, color=COLOURS[8])
        each.set(title="By layer" if len(names) == len(layers) else "The largest layers", xlabel="MB")
        each.invert_yaxis()
        each.legend()
        total.set(title="In all (MB)")
    return section


SECTIONS: dict[str, Callable[[History, dict[str, Any]], Section]] = {
    draw.__name__: draw for draw in (batch, warmup, batchnorm, gradient, hessian, sharpness, line, memory)
}


def sections(findings: dict[str, Any], summary: dict[str, Any]) -> list[Section]:
    """A section for each callback that has recorded something."""
    drawn = []
    for prefix, found in findings.items():
        results = {key.partition("/")[2]: value for key, value in summary.items() if key.startswith(f"{prefix}/")}
        usable = (
            prefix in SECTIONS
            and found["history"]
            and (prefix not in ("hessian", "sharpness") or None not in results.values())
        )
        section = SECTIONS[prefix](found["history"], results) if usable else Section(prefix.capitalize())
        section.notes += found.get("notes", [])
        drawn += [section] if section.figures or section.notes else []
    return drawn
