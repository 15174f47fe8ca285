"""`zoo predict`: a checkpoint's answers for the user's input."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from datamodules import TableCodec
from datamodules.errors import UserError, require
from datamodules.progress import progress
from datamodules.storage import replacing
from datamodules.tables import column_key
from zoo.layers.folding import fold_batchnorm
from zoo.runs.folder import csv_text
from zoo.runs.lightning_cli import ZooCLI
from zoo.runs.loading import for_inference
from zoo.tasks import Classifier, ImageClassifier, Task
from zoo.tasks.scored import chunks_of

Rows = Iterable[dict[str, Any]]
ROWS_AT_ONCE = 4096


def predict(cli: ZooCLI) -> None:
    """Write the answers as CSV, in input order, to --output or standard output."""
    model, output = for_inference(cli), cli.config.output and Path(cli.config.output)
    if not isinstance(model, Task) or model.codec is None:
        raise UserError(f"This {type(model).__name__} has no codec for raw input. Train it on one of `zoo list data`.")
    require(cli.config.input, "There is nothing to predict.\nGive --input a file, a folder or text.")
    require(not output or output.suffix.lower() == ".csv", f"--output is a CSV file, so {output} must end in .csv.")
    model.to(cli.build_trainer(enable_checkpointing=False).strategy.root_device)
    if isinstance(model, ImageClassifier) and type(model).__module__.startswith("zoo."):  # others may use layers singly
        fold_batchnorm(model.net)
    answer, submission = partial(_rows, model, cli.config.probabilities), cli.config.format == "submission"
    if isinstance(model.codec, TableCodec):
        parts = _for_table(answer, model.codec, cli.config.input, cli.config.encoding)
    else:
        require(
            not submission or type(model).table is Task.table, f"{type(model).__name__} has no --format submission."
        )
        parts = _for_inputs(answer, model.codec.find_inputs(cli.config.input), submission)
    if output:
        with replacing(output) as file:
            file.writelines(part.encode() for part in parts)
        print(f"Wrote {output}", file=sys.stderr)
    else:
        sys.stdout.writelines(parts)


def _rows(model: Task, probabilities: bool, names: Any, inputs: Any) -> Rows:
    if not probabilities:
        return model.table(names, model.predict(inputs))
    if not isinstance(model, Classifier):
        raise UserError(f"--probabilities is for classifiers and taggers, not {type(model).__name__}.")
    return (
        row | {"prediction": model.likeliest(chances)} | {f"P({name})": round(p, 6) for name, p in chances.items()}
        for row in model.table(names, model.predict(inputs, probabilities=True))
        for chances in [row["prediction"]]
    )


def _for_inputs(answer: Callable[..., Rows], inputs: list[Any], submission: bool) -> Iterator[str]:
    names = [str(raw) for raw in inputs]
    if submission:
        names = [Path(name).stem for name in names]
        name, count = Counter(names).most_common(1)[0]
        require(count == 1, f"{count} files would have the Id {name}.\nGive the folder of the test files alone.")
    rows = answer(names, progress(f"Predicting {len(inputs):,} input(s)", iterable=inputs, unit=" inputs"))
    return _csv_parts(rows, {"input": "Id", "prediction": "Category"} if submission else {})


def _for_table(answer: Callable[..., Rows], codec: TableCodec, path: str, encoding: str) -> Iterator[str]:
    """The rows' identifiers, or else their numbers, and the answers under the target's name."""
    frame, identifier = codec.read(path, encoding), column_key(codec.identifier or "")
    names: Any = frame[identifier] if identifier in frame else range(1, len(frame) + 1)
    header: dict[str, Any] = {"input": codec.identifier if identifier in frame else "row"}
    header["prediction"] = codec.target and codec.target.name
    return _csv_parts(answer(names, frame), header)


def _csv_parts(rows: Rows, renames: dict[str, Any]) -> Iterator[str]:
    """The header, then some rows at a time."""
    for number, some in enumerate(chunks_of(rows, ROWS_AT_ONCE)):
        if number == 0:
            yield csv_text([], [renames.get(name, name) for name in some[0]])
        yield csv_text(some, list(some[0]), header=False)
