"""The run folder, which is the record that reports and W&B are drawn from."""

import csv
import html
import io
import json
import math
import re
import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml

from datamodules.errors import UserError, require
from datamodules.storage import write_text

FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)[=+\-@\t\r]")  # a negative number is none
Row = dict[str, float]
CONTENTS = ("config.yaml", "metrics.csv", "summary.json", "report.html", "results.csv", "checkpoints", "findings")


@dataclass(frozen=True)
class Run:
    """Reads and writes the files of one run. Every write is atomic."""

    path: Path

    @classmethod
    def open(cls, path: str | Path) -> "Run":
        """An existing run."""
        run = cls(Path(path))
        require(run.exists(), f"{path} is not a run folder: it has no config.yaml and summary.json.")
        return run

    @classmethod
    def holding(cls, checkpoint: str | Path) -> "Run | None":
        """The run that a checkpoint lies in, if any."""
        folder = Path(checkpoint).absolute().parent
        run = cls(folder.parent)
        return run if folder.name == "checkpoints" and run.exists() else None

    def exists(self) -> bool:
        """Whether a run has been started here."""
        return (self.path / "config.yaml").is_file() and (self.path / "summary.json").is_file()

    def _repr_html_(self) -> str:
        """In a notebook, a run shows its report."""
        page = html.escape(self.report.read_text("utf-8"))
        return f'<iframe sandbox srcdoc="{page}" style="width: 100%; height: 700px; border: 0"></iframe>'

    def require_free(self) -> None:
        """Refuse a folder that holds another run."""
        if any((self.path / name).exists() for name in CONTENTS):
            last = self.checkpoint("last")
            resume = f", or resume it with: zoo fit --ckpt_path {last}" if last.exists() else "."
            raise UserError(f"{self.path} already holds a run.\nChoose another --run_dir{resume}")

    def claim(self) -> None:
        """Take the folder for a new run. Of two commands that try at once, one is refused."""
        self.require_free()
        self.path.mkdir(parents=True, exist_ok=True)
        (self.path / "config.yaml").touch(exist_ok=False)

    def release(self) -> None:
        """Undo `claim`, for a run that failed before its first update."""
        self.write_findings("training", {})
        for name in ("config.yaml", "metrics.csv", "summary.json"):
            (self.path / name).unlink(missing_ok=True)
        for folder in (self.path / "findings", self.path):
            with suppress(OSError):
                folder.rmdir()

    def continue_from(self, earlier: "Run", step: int) -> None:
        """Keep the history of a run, which may be this one, up to the step at which training goes on."""
        self.write_curves([row for row in earlier.curves if row["step"] <= step])
        self.write_findings("test", {})
        for leftover in self.path.glob("checkpoints/.*.partial"):  # of a process that was killed while writing
            leftover.unlink()
        best = earlier.checkpoint("best")
        if earlier != self and best.exists() and earlier.summary.get("best/step", 0) <= step:
            self.checkpoint("best").parent.mkdir(exist_ok=True)
            shutil.copyfile(best, self.checkpoint("best"))
            self.write_findings("val", earlier.findings("val"))

    def checkpoint(self, name: str) -> Path:
        """The path of `best` or `last`."""
        return self.path / "checkpoints" / f"{name}.ckpt"

    @property
    def report(self) -> Path:
        """The path of the HTML page."""
        return self.path / "report.html"

    @property
    def config(self) -> dict[str, Any]:
        """The full configuration."""
        return yaml.safe_load((self.path / "config.yaml").read_bytes())

    def write_config(self, config: dict[str, Any]) -> None:
        """Replace the configuration."""
        write_text(self.path / "config.yaml", config_text(config))

    @property
    def summary(self) -> dict[str, Any]:
        """One flat object of results."""
        return _read_json(self.path / "summary.json")

    def write_summary(self, summary: dict[str, Any]) -> None:
        """Replace the summary. JSON has no NaN or infinity, so they become null."""
        finite = {k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in summary.items()}
        write_text(self.path / "summary.json", json.dumps(finite, indent=2, ensure_ascii=False) + "\n")

    def findings(self, name: str) -> dict[str, Any]:
        """What `training`, `val` or `test` showed beyond scores, such as a confusion matrix."""
        return _read_json(self.path / "findings" / f"{name}.json")

    def write_findings(self, name: str, findings: dict[str, Any]) -> None:
        """Replace one set of findings, or with an empty one remove it."""
        path = self.path / "findings" / f"{name}.json"
        if findings:
            write_text(path, json.dumps(findings))
        else:
            path.unlink(missing_ok=True)

    @property
    def curves(self) -> list[Row]:
        """The rows of metrics.csv, without their empty cells or a last line that was cut off."""
        path = self.path / "metrics.csv"
        lines = path.read_text("utf-8").split("\n")[:-1] if path.exists() else []
        return [{name: float(cell) for name, cell in row.items() if cell} for row in csv.DictReader(lines)]

    def write_curves(self, rows: list[Row]) -> None:
        """Replace metrics.csv."""
        write_text(self.path / "metrics.csv", csv_text(rows, columns_of(rows), header=True) if rows else "")

    def append_curves(self, row: Row, columns: list[str]) -> None:
        """Add a row to a metrics.csv that has these columns."""
        with (self.path / "metrics.csv").open("a", encoding="utf-8", newline="") as file:
            file.write(csv_text([row], columns, header=False))


def new_folder(label: str) -> Path:
    """A name under `runs/` that no other command will choose."""
    return Path("runs", f"{datetime.now():%Y%m%d-%H%M%S}-{label}-{secrets.token_hex(2)}")


class _Dumper(yaml.SafeDumper):
    """Quotes text such as 1e-3, which PyYAML takes for text and the command line's parser for a number."""


_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[\d_.]+[eE][-+]?\d+$"), list("-+.0123456789")
)


def config_text(config: dict[str, Any]) -> str:
    """A configuration as YAML."""
    return yaml.dump(config, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def flatten(config: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A configuration under the names of its flags, such as `model` and `model.lr`."""
    flat = {}
    for key, value in config.items():
        if key == "class_path":
            flat[prefix.rstrip(".")] = value
        elif isinstance(value, dict):
            flat |= flatten(value, prefix if key == "init_args" else f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def columns_of(rows: list[dict[str, Any]]) -> list[str]:
    """All keys, in the order in which they first appear."""
    return list(dict.fromkeys(name for row in rows for name in row))


def csv_text(rows: list[dict[str, Any]], columns: list[str], header: bool = True) -> str:
    """Rows as CSV in which no text is a spreadsheet formula."""

    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return f"{value:.10g}"
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    text = io.StringIO()
    lines = [[row.get(name) for name in columns] for row in rows]
    csv.writer(text, lineterminator="\n").writerows(map(cell, line) for line in ([columns] if header else []) + lines)
    return text.getvalue()


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}.") from error
