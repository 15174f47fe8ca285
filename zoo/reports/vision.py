"""What a network for images or boards has learned to see."""

from typing import Any

import numpy as np

from datamodules.go.codec import COLUMNS, SIDE
from zoo.reports.page import COLOURS, Section


def filters(found: dict[str, Any], split: str) -> Section:
    """The first convolution's weights."""
    note = f"{found['caption'][0]} filters, each scaled on its own. Grey is zero."
    return Section("First-layer filters", [note], pictures=[found | {"caption": [], "wide": True}])


def attention(found: list[dict[str, Any]], split: str) -> Section:
    """Each image beside where a ViT's class token looks."""
    note = "Orange marks the patches that reach the class token most, through all blocks (attention rollout)."
    return Section(f"Attention maps ({split})", [note], pictures=found)


def transformed(found: list[dict[str, Any]], split: str) -> Section:
    """Each image beside what spatial transformers make of it."""
    note = "Each input, followed by the part of it that each transformer passes on."
    return Section(f"Spatial transformer ({split})", [note], pictures=found)


def boards(found: list[dict[str, Any]], split: str) -> Section:
    """The likeliest moves in a few positions."""
    note = "The player to move is drawn as black. Numbers are percentages; the ring marks the move that was played."
    section = Section(f"Move probabilities ({split})", [note])
    with section.figure(f"boards-{split}", columns=max(3, len(found)), height=3.5) as grid:
        for axes in grid[len(found) :]:
            axes.set_visible(False)
        for axes, position in zip(grid, found, strict=False):
            _board(axes, position)
    return section


def _board(axes: Any, position: dict[str, Any]) -> None:
    def mark(points: list[int], size: int = 115, **style: Any) -> None:
        rows, columns = np.divmod(np.array(points, int), SIDE)
        axes.scatter(columns, rows, s=size, zorder=3, **style)

    axes.set(facecolor="#e8c887", aspect=1, xlim=(-0.7, SIDE - 0.3), ylim=(SIDE - 0.3, -0.7))
    axes.set_xticks(range(SIDE), COLUMNS, size=6)
    axes.set_yticks(range(SIDE), range(SIDE, 0, -1), size=6)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)
    for draw in (axes.hlines, axes.vlines):
        draw(range(SIDE), 0, SIDE - 1, color="#7c6434", linewidth=0.5)
    mark(position["own"], color="black")
    mark(position["opponent"], color="white", edgecolor="#555555", linewidth=0.5)
    for point, chance in position["moves"]:
        if chance >= 0.005:
            mark([point], color=COLOURS[0], alpha=0.5 + 0.5 * chance**0.5, linewidth=0)
            axes.text(point % SIDE, point // SIDE, f"{100 * chance:.0f}", size=6, c="white", ha="center", va="center")
    mark([position["played"]], 170, facecolor="none", edgecolor=COLOURS[4], linewidth=1.5)
