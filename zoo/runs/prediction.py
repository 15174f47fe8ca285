"""`zoo predict`: a checkpoint's answers for the user's input."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

from datamodules import TableCodec
from datamodules.errors import UserError, require
from datamodules.progress import progress
from datamodules.storage import write_text
from datamodules.tables import column_key
from zoo.runs.folder import csv_text
from zoo.runs.lightning_cli import ZooCLI
from zoo.runs.loading import for_inference
from zoo.tasks import Task


def predict(cli: ZooCLI) -> None:
    """Write the answers as CSV, in input order, to --output or standard output."""
    model, output = for_inference(cli), cli.config.output and Path(cli.config.output)
    if not isinstance(model, Task) or model.codec is None:
        raise UserError(f"This {type(model).__name__} has no codec for raw input. Train it on one of `zoo list data`.")
    require(cli.config.input, "There is nothing to predict.\nGive --input a file, a folder or text.")
    require(not output or output.suffix.lower() == ".csv", f"--output is a CSV file, so {output} must end in .csv.")
    model.to(cli.build_trainer(enable_checkpointing=False).strategy.root_device)
    if isinstance(model.codec, TableCodec):
        rows = _for_table(model, model.codec, cli.config.input, cli.config.encoding)
    else:
        rows = _for_inputs(model, model.codec.find_inputs(cli.config.input), cli.config.format == "submission")
    text = csv_text(rows, list(rows[0]))
    if output:
        write_text(output, text)
        print(f"Wrote {output}", file=sys.stderr)
    else:
        print(text, end="")


def _for_inputs(model: Task, inputs: list[Any], submission: bool) -> list[dict[str, Any]]:
    names = [str(raw) for raw in inputs]
    if submission:
        require(type(model).table is Task.table, f"{type(model).__name__} has no --format submission.")
        names = [Path(name).stem for name in names]
        name, count = Counter(names).most_common(1)[0]
        require(count == 1, f"{count} files would have the Id {name}.\nGive the folder of the test files alone.")
    answers = model.predict(progress(f"Predicting {len(inputs):,} input(s)", iterable=inputs, unit=" inputs"))
    rows = model.table(names, answers)
    return [{"Id": row["input"], "Category": row["prediction"]} for row in rows] if submission else rows


def _for_table(model: Task, codec: TableCodec, path: str, encoding: str) -> list[dict[str, Any]]:
    """The rows' identifiers, or else their numbers, and the answers under the target's name."""
    frame, identifier = codec.read(path, encoding), column_key(codec.identifier or "")
    names: Any = frame[identifier] if identifier in frame else range(1, len(frame) + 1)
    header: dict[str, Any] = {"input": codec.identifier if identifier in frame else "row"}
    header["prediction"] = codec.target and codec.target.name
    rows = model.table(names, model.predict(frame))
    return [{header.get(name, name): value for name, value in row.items()} for row in rows]
