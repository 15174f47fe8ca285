"""A copy of the run folder's record in Weights & Biases."""

import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

from PIL import Image

from datamodules.errors import require
from zoo.runs.folder import Run, columns_of, flatten

Mode = Literal["online", "offline"]
PATIENCE = 60.0  # seconds for the server to answer at the start, and to take the rest at the end


def check_login(mode: Mode | None, who: str = "--wandb online") -> None:
    """Refuse to go online without credentials, where W&B would wait at a prompt."""
    if mode == "online":
        import wandb

        require(
            wandb.run is not None or wandb.login(prompt=False, verify=False),
            f"{who} needs a login.\nRun `wandb login` or set WANDB_API_KEY. Training also works with --wandb offline.",
        )


class Mirror:
    """One W&B run, which keeps its local files in `folder` and continues under the same `id`.

    Nothing that goes wrong with W&B ends the run: it goes on offline, or without its copy.
    """

    def __init__(self, folder: Path, mode: Mode, project: str, id: str | None = None, **options: Any) -> None:
        check_login(mode)
        folder = folder.resolve()  # W&B's service process keeps the working folder in which it was started
        self._run: Any = None
        self._warned = False
        options = {"dir": folder, "name": folder.name, "project": project, "reinit": "create_new", **options}
        for attempt in dict.fromkeys([mode, "offline"]):
            self.id = (attempt == mode and id) or uuid.uuid4().hex[:12]  # a failed start keeps hold of its id
            with self._forgiving():
                self._start(attempt, options)
                break

    def _start(self, mode: str, options: dict[str, Any]) -> None:
        import wandb  # a second that runs without W&B should not pay

        settings = wandb.Settings(
            quiet=True, console="off", disable_git=True, init_timeout=PATIENCE, finish_timeout=PATIENCE
        )
        resume = "allow" if mode == "online" else None  # offline parts join up in `wandb sync`
        self._run = wandb.init(mode=mode, id=self.id, resume=resume, settings=settings, **options)  # type: ignore[arg-type]
        self.id = self._run.id  # under a W&B Sweeps agent, the one that it chose
        self._run.define_metric("*", step_metric="step")

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # its service process can fail in any way
            if not self._warned:
                advice = "The run goes on. `wandb sync` can upload what is in its folder later."
                print(f"W&B failed: {str(error).strip()[:200]}\n{advice}", file=sys.stderr)
            self._warned = True

    @classmethod
    def of(cls, run: Run, config: dict[str, Any]) -> "Mirror":
        """Start or continue the W&B run of a run folder, as the `wandb` options of `config` ask."""
        summary = run.summary
        options = {"group": config["wandb_group"], "config": flatten(run.config)}
        mirror = cls(run.path, config["wandb"], config["wandb_project"], summary.get("wandb/id"), **options)
        run.write_summary(summary | {"wandb/id": mirror.id})
        return mirror

    def log(self, row: Mapping[str, Any]) -> None:
        """Add a row of the curves, or figures."""
        with self._forgiving():
            self._run.log(row)

    def log_table(self, name: str, rows: list[dict[str, Any]]) -> None:
        """Add a table."""
        import wandb

        columns = columns_of(rows)
        data = [[row.get(column) for column in columns] for row in rows]
        self.log({name: wandb.Table(columns=list(columns), data=data, allow_mixed_types=True)})

    def finish(self, summary: Mapping[str, Any], figures: Mapping[str, bytes], failed: bool = False) -> None:
        """Send the summary and the PNG figures, and close the run."""
        import wandb

        if figures:
            self.log({f"figures/{name}": wandb.Image(Image.open(BytesIO(png))) for name, png in figures.items()})
        with self._forgiving():
            self._run.summary.update(dict(summary))
            self._run.finish(exit_code=int(failed))
