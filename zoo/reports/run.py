"""The report of one run."""

import base64
import io
from collections.abc import Callable
from typing import Any

from PIL import Image

from zoo.reports import classification, diagnostics, graphs, tables, text, vision
from zoo.reports.curves import curves
from zoo.reports.page import Section, number, write_page
from zoo.runs.arguments import short
from zoo.runs.folder import Run, config_text

# How each kind of finding of a validation or test is shown.
EVALUATION: dict[str, Callable[[Any, str], Section]] = {
    "confusion": classification.confusion,
    "mistakes": classification.mistakes,
    "fit": tables.fit,
    "tags": classification.tags,
    "wrong_texts": classification.wrong_texts,
}
# Of these, one split's are enough.
ILLUSTRATIONS: dict[str, Callable[[Any, str], Section]] = {
    "samples": text.samples,
    "translations": text.translations,
    "filled": text.filled,
    "components": tables.components,
    "embeddings": graphs.embeddings,
    "heat_maps": text.heat_maps,
    "attention": vision.attention,
    "transformed": vision.transformed,
    "boards": vision.boards,
    "filters": vision.filters,
}
STATUS = {
    "finished": "Validation scores describe best.ckpt; training scores are means over the last epoch.",
    "diverged": "Training diverged: the loss or a weight stopped being finite.",
    "evaluated": "Scores of a checkpoint that was trained elsewhere.",
}


def title_of(config: dict[str, Any]) -> str:
    """`Model on Data`."""
    return " on ".join(short(config[part]["class_path"]) for part in ("model", "data") if config.get(part))


def score(name: str, value: float) -> str:
    """A score for reading: accuracies as percentages."""
    return f"{value:.2%}" if name.endswith(("accuracy", "/acc")) else number(value)


def write_report(run: Run) -> dict[str, bytes]:
    """Write report.html, and return its figures as PNGs by name."""
    summary, config, rows = run.summary, run.config, run.curves
    sections = [curves(rows, summary.get("best/metric"))] if rows else []
    sections += diagnostics.sections(run.findings("training"), summary)
    shown = EVALUATION | ILLUSTRATIONS
    for name, split in (("test", "test"), ("val", "validation")):
        if findings := run.findings(name):
            sections += [draw(findings[kind], split) for kind, draw in shown.items() if kind in findings]
            shown = EVALUATION
    sections += [
        Section("Summary", header=("", "value"), rows=[(name, number(value)) for name, value in summary.items()]),
        Section("Configuration", code=config_text(_without_nulls(config))),
    ]
    metric = (summary.get("best/metric") or "val/accuracy").partition("/")[2]
    headline = {
        f"test {metric}": f"test/{metric}",
        f"validation {metric}": f"val/{metric}",
        f"training {metric}": f"train/{metric}",
        "parameters": "model/parameters",
        "seconds": "train/seconds",
        "samples a second": "train/samples_per_second",
    }
    cards = {label: score(key, summary[key]) for label, key in headline.items() if summary.get(key) is not None}
    lead = STATUS.get(summary["status"], "Training has not finished.")
    figures = write_page(run.report, title_of(config), lead, cards, sections)
    return figures | {_slug(section.title): _strip(section) for section in sections if section.pictures}


def _without_nulls(value: Any) -> Any:
    return {k: _without_nulls(v) for k, v in value.items() if v is not None} if isinstance(value, dict) else value


def _slug(title: str) -> str:
    return "-".join(word.strip("()") for word in title.lower().split())


def _strip(section: Section, side: int = 64) -> bytes:
    """A section's pictures side by side."""
    images = [Image.open(io.BytesIO(base64.b64decode(picture["png"]))) for picture in section.pictures]
    width = side * images[0].width // images[0].height
    strip, png = Image.new("RGB", (width * len(images), side)), io.BytesIO()
    for i, image in enumerate(images):
        strip.paste(image.resize((width, side), Image.Resampling.NEAREST), (i * width, 0))
    strip.save(png, "png")
    return png.getvalue()
