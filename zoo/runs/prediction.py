"""`zoo predict`: a checkpoint's answers for the user's files."""

import sys
from pathlib import Path

from datamodules.errors import UserError, require
from datamodules.progress import progress
from datamodules.storage import write_text
from zoo.runs.folder import csv_text
from zoo.runs.lightning_cli import ZooCLI
from zoo.runs.loading import restore
from zoo.tasks import Task


def predict(cli: ZooCLI) -> None:
    """Write one CSV row per input, in input order, to --output or standard output."""
    model, output = cli.model, cli.config.output and Path(cli.config.output)
    assert cli.checkpoint is not None
    restore(model, cli.checkpoint)
    if not isinstance(model, Task) or model.codec is None:
        raise UserError(f"This {type(model).__name__} has no codec for raw input. Train it on one of `zoo list data`.")
    require(cli.config.input, "There is nothing to predict.\nGive --input FILE_OR_FOLDER.")
    require(not output or output.suffix.lower() == ".csv", f"--output is a CSV file, so {output} must end in .csv.")
    inputs = model.codec.find_inputs(cli.config.input)
    model.to(cli.build_trainer(enable_checkpointing=False).strategy.root_device)
    answers = model.predict(progress(f"Predicting {len(inputs):,} input(s)", iterable=inputs, unit=" inputs"))
    rows = [{"input": str(raw), "prediction": answer} for raw, answer in zip(inputs, answers, strict=True)]
    text = csv_text(rows, ["input", "prediction"])
    if output:
        write_text(output, text)
        print(f"Wrote {output}", file=sys.stderr)
    else:
        print(text, end="")
