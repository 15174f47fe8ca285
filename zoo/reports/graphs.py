"""What a network makes of a graph's nodes."""

from typing import Any

import numpy as np

from zoo.reports.page import COLOURS, Section

MARKERS = "o^sD"
FEWEST_FOR_TSNE = 20


def embeddings(found: dict[str, Any], split: str) -> Section:
    """Held-out nodes in two dimensions, coloured by their true class."""
    from sklearn.manifold import TSNE

    points, labels = np.pad(np.array(found["points"], float), ((0, 0), (0, 2))), np.array(found["labels"])
    if len(points) >= FEWEST_FOR_TSNE and points.any():
        points = TSNE(perplexity=min(30, len(points) / 4), random_state=0).fit_transform(points)
    note = "The features that the last layer reads, laid out by t-SNE and coloured by each node's true class."
    section = Section(f"Node embeddings ({split})", [note])
    with section.figure(f"embeddings-{split}", height=6) as (axes,):
        for place, label in enumerate(shown := np.unique(labels)):
            style = {"color": COLOURS[place % len(COLOURS)], "marker": MARKERS[place // len(COLOURS) % len(MARKERS)]}
            axes.scatter(*points[labels == label, :2].T, s=14, label=found["classes"][label][:24], **style)
        if len(shown) <= 30:
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        axes.set_axis_off()
    return section
