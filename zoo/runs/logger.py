"""The logger that writes metrics.csv."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from lightning.pytorch.loggers import Logger
from lightning.pytorch.utilities import rank_zero_only

from zoo.runs.folder import Row, Run, columns_of


def standard(metrics: Mapping[str, Any]) -> Row:
    """Metrics under this project's names (`val_loss` is `val/loss`), as plain numbers of float32's precision."""
    row = {re.sub("^(train|val|test)_", r"\1/", name): float(value) for name, value in metrics.items()}
    return {
        name: int(value) if value.is_integer() and name.endswith("samples") else float(f"{value:.7g}")
        for name, value in row.items()
    }


class CurveLogger(Logger):
    """Adds each set of metrics to the run's metrics.csv, and passes it on to a mirror such as W&B.

    Args:
        run: The folder to write to.
        clock: Gives the `step`, `epoch` and `seconds` that open each row.
    """

    def __init__(self, run: Run, clock: Callable[[], Row]) -> None:
        super().__init__()
        self.run, self.clock = run, clock
        self.mirror: Callable[[Row], None] | None = None
        self._columns: list[str] = []

    @property
    def name(self) -> str:
        return ""

    @property
    def version(self) -> str:
        return ""

    @property
    def save_dir(self) -> str:
        return str(self.run.path)

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        """config.yaml has them all."""

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        row = self.clock() | standard({name: value for name, value in metrics.items() if name != "epoch"})
        if row.keys() <= set(self._columns):
            self.run.append_curves(row, self._columns)
        else:
            rows = [*self.run.curves, row]
            self.run.write_curves(rows)
            self._columns = columns_of(rows)
        if self.mirror:
            self.mirror(row)
