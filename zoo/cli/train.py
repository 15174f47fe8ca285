"""`zoo fit`, `validate`, `test`, `predict`, `summary` and `export`."""

import argparse
from typing import Any

from zoo.cli.printing import print_table
from zoo.experiments import single
from zoo.runs import export as exporting
from zoo.runs import prediction
from zoo.runs.folder import Run
from zoo.runs.lightning_cli import ZooCLI
from zoo.runs.summary import summarise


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


def summary(args: list[str]) -> None:
    """Print what a model is made of, and what training it takes."""
    found = summarise(ZooCLI("summary", args))
    rows = [[each.name, each.kind, each.shape, f"{each.parameters:,}", f"{each.flops:,}"] for each in found.layers]
    rows.append(["in all", "", "", f"{found.parameters:,}", f"{found.flops:,}"])
    print_table("One sample's forward pass", ["layer", "kind", "output", "parameters", "FLOPs"], rows)
    memory = [*found.memory.items(), ("in all", found.memory.total())]
    title = f"Memory for training in batches of {found.batch_size:,}"
    print_table(title, ["", "MB"], [[kind, f"{size / 1e6:,.1f}"] for kind, size in memory])


def export(args: list[str]) -> None:
    """Write a checkpoint in another format."""
    parser = argparse.ArgumentParser(prog="zoo export", description="Write a trained model for use elsewhere.")
    parser.add_argument("--ckpt_path", required=True, help="the checkpoint")
    parser.add_argument("--output", required=True, help="FILE.onnx, or FILE.safetensors")
    parser.add_argument("--model", help="a class of your own, such as my_file.MyNet, which the checkpoint holds")
    options = parser.parse_args(args)
    if options.model:
        ZooCLI("predict", [f"--ckpt_path={options.ckpt_path}", f"--model={options.model}"])  # imports it
    print(f"Wrote {options.output} and {exporting.export(options.ckpt_path, options.output)}")


def _show(scores: dict[str, Any], run: Run | None, checkpoint: object = None) -> None:
    lines = {name: f"{value:.4f}" if isinstance(value, float) else value for name, value in sorted(scores.items())}
    lines |= {"checkpoint": checkpoint, "report": run and run.report}
    for name, value in lines.items():
        if value is not None:
            print(f"{name:<{max(map(len, lines)) + 2}}{value}")
