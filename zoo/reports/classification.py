"""What a classifier gets wrong."""

from typing import Any

import numpy as np

from zoo.reports.page import Section

MOST_CLASSES_NAMED = 30


def confusion(found: dict[str, Any], split: str) -> Section:
    """The confusion matrix beside each class's recall."""
    names, counts = [name[:24] for name in found["classes"]], np.array(found["counts"])
    totals = counts.sum(1)
    shares = counts / np.maximum(totals, 1)[:, None]
    section = Section(f"Confusion matrix and per-class recall ({split})")
    with section.figure(f"confusion-{split}", columns=2, height=4.6, width_ratios=(3, 2)) as (matrix, bars):
        matrix.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1, aspect="auto")  # the root shows rare errors
        matrix.set(title="Confusion matrix", xlabel="predicted", ylabel="true")
        matrix.grid(False)
        shown, title = np.arange(len(names)), "Recall"
        if len(names) <= MOST_CLASSES_NAMED:
            matrix.set_xticks(
                shown,
                names,
                rotation=40 * (max(map(len, names)) > 3),
                ha="right" if max(map(len, names)) > 3 else "center",
            )
            matrix.set_yticks(shown, names)
            for (row, column), count in np.ndenumerate(counts):
                if count:
                    colour = "white" if shares[row, column] > 0.4 else "black"
                    matrix.text(
                        column,
                        row,
                        count,
                        ha="center",
                        va="center",
                        color=colour,
                        size=min(9, 110 / len(names)),
                        in_layout=False,
                    )
        else:
            shown = np.argsort(np.where(totals > 0, shares.diagonal(), 2))[:MOST_CLASSES_NAMED]
            title = f"Recall, lowest {MOST_CLASSES_NAMED}"
        recall = shares.diagonal()[shown]
        drawn = bars.barh(range(len(shown)), recall, tick_label=[names[i] for i in shown], height=0.7)
        labels = [f"{share:.1%}" if total else "no samples" for share, total in zip(recall, totals[shown], strict=True)]
        bars.bar_label(drawn, labels, padding=3)
        bars.set(title=title, xlim=(0, 1.18), ylim=(len(shown) - 0.5, -0.5), xticks=[])
        bars.grid(False)
    return section


def mistakes(found: list[dict[str, Any]], split: str) -> Section:
    """The wrong answers with the highest loss, as pictures."""
    pictures = [
        {
            "png": each["png"],
            "caption": [f"true: {each['label']}", f"said: {each['predicted']} ({each['confidence']:.0%})"],
        }
        for each in found
    ]
    return Section(
        f"Worst mistakes ({split})", [] if found else ["Every sample was classified rightly."], pictures=pictures
    )


def wrong_texts(found: list[dict[str, Any]], split: str) -> Section:
    """The wrong answers with the highest loss, as a table."""
    rows = [(each["text"], each["label"], f"{each['predicted']} ({each['confidence']:.0%})") for each in found]
    return Section(f"Worst mistakes ({split})", header=("Sample", "True", "Said"), rows=rows)


def tags(found: dict[str, Any], split: str) -> Section:
    """Precision, recall and F1 for each tag that occurs or was given."""
    counts = np.array(found["counts"])

    def share(part: int, whole: int) -> str:
        return f"{part / whole:.1%}" if whole else ""

    rows = [
        (name, f"{true:,}", share(right, said), share(right, true), share(2 * right, true + said))
        for name, right, true, said in zip(
            found["classes"], counts.diagonal(), counts.sum(1), counts.sum(0), strict=True
        )
        if true + said
    ]
    return Section(f"Scores by tag ({split})", header=("Tag", "Words", "Precision", "Recall", "F1"), rows=rows)
