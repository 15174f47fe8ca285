"""`zoo fit`, `validate`, `test` and `predict`."""

from typing import Any

from zoo.experiments import single
from zoo.runs import prediction
from zoo.runs.folder import Run
from zoo.runs.lightning_cli import ZooCLI


def fit(args: list[str]) -> None:
    """Train, then print the best validation scores and where everything is."""
    if run := single.fit(args):
        summary = run.summary
        shown = [name for name in summary if name.startswith("val/") and name != "val/fingerprint"] or ["train/loss"]
        best = run.checkpoint("best")
        _show({name: summary.get(name) for name in [*shown, "train/seconds"]}, run, best if best.exists() else None)


def validate(args: list[str]) -> None:
    """Print a checkpoint's validation scores."""
    _show(*single.evaluate("validate", args))


def test(args: list[str]) -> None:
    """Print a checkpoint's test scores."""
    _show(*single.evaluate("test", args))


def predict(args: list[str]) -> None:
    """Print or write a checkpoint's answers."""
    prediction.predict(ZooCLI("predict", args))


def _show(scores: dict[str, Any], run: Run | None, checkpoint: object = None) -> None:
    lines = {name: f"{value:.4f}" if isinstance(value, float) else value for name, value in sorted(scores.items())}
    lines |= {"checkpoint": checkpoint, "report": run and run.report}
    for name, value in lines.items():
        if value is not None:
            print(f"{name:<{max(map(len, lines)) + 2}}{value}")
