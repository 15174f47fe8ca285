"""`zoo list`."""

import argparse
import inspect
import json
from collections.abc import Callable, Mapping
from pathlib import Path

from zoo.experiments.study import studies
from zoo.models import models
from zoo.recipes import recipes
from zoo.runs.arguments import data_sets

KINDS: dict[str, Callable[[], Mapping[str, object]]] = {
    "models": models,
    "data": data_sets,
    "recipes": recipes,
    "studies": studies,
}


def show(args: list[str]) -> None:
    """Print names with a line on each."""
    parser = argparse.ArgumentParser(prog="zoo list", description="List what the zoo holds.")
    parser.add_argument("kind", nargs="?", choices=KINDS, help="by default, everything")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options = parser.parse_args(args)
    listed = {kind: _entries(KINDS[kind]()) for kind in ([options.kind] if options.kind else KINDS)}
    if options.json:
        print(json.dumps(listed[options.kind] if options.kind else listed, indent=2))
        return
    width = max(len(entry["name"]) for entries in listed.values() for entry in entries) + 2
    for kind, entries in listed.items():
        print(f"{kind}:", *(f"  {entry['name']:<{width}}{entry['description']}" for entry in entries), sep="\n")


def _entries(found: Mapping[str, object]) -> list[dict[str, str]]:
    texts = {
        name: item.read_text("utf-8") if isinstance(item, Path) else inspect.getdoc(item)
        for name, item in found.items()
    }
    return [
        {"name": name, "description": (text or "").partition("\n")[0].lstrip("# ")}
        for name, text in sorted(texts.items())
    ]
