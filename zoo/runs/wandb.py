"""A copy of the run folder's record in Weights & Biases."""

import uuid
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

from PIL import Image

from datamodules.errors import UserError, require
from zoo.runs.folder import Row, Run, columns_of, flatten

Mode = Literal["online", "offline"]


def check_login(mode: Mode | None, who: str = "--wandb online") -> None:
    """Refuse to go online without credentials, where W&B would wait at a prompt."""
    if mode == "online":
        import wandb

        require(
            wandb.run is not None or wandb.login(prompt=False, verify=False),
            f"{who} needs a login.\nRun `wandb login` or set WANDB_API_KEY. Training also works with --wandb offline.",
        )


class Mirror:
    """One W&B run, which keeps its local files in `folder` and continues under the same `id`."""

    def __init__(self, folder: Path, mode: Mode, project: str, id: str | None = None, **options: Any) -> None:
        import wandb  # a second that runs without W&B should not pay

        check_login(mode)
        folder = folder.resolve()  # W&B's service process keeps the working folder in which it was started
        id = id or uuid.uuid4().hex[:12]
        resume: Literal["allow"] | None = "allow" if mode == "online" else None  # offline parts join up in `wandb sync`
        settings = wandb.Settings(quiet=True, console="off", disable_git=True)
        options = {"name": folder.name, "reinit": "create_new", "settings": settings, **options}
        try:
            self._run = wandb.init(dir=folder, mode=mode, project=project, id=id, resume=resume, **options)
        except wandb.Error as error:
            raise UserError(f"W&B did not start: {error}\nUse --wandb offline, and `wandb sync` later.") from error
        self.id = self._run.id  # under a W&B Sweeps agent, the one that it chose
        self._run.define_metric("*", step_metric="step")

    @classmethod
    def of(cls, run: Run, config: dict[str, Any]) -> "Mirror":
        """Start or continue the W&B run of a run folder, as the `wandb` options of `config` ask."""
        summary = run.summary
        options = {"group": config["wandb_group"], "config": flatten(run.config)}
        mirror = cls(run.path, config["wandb"], config["wandb_project"], summary.get("wandb/id"), **options)
        run.write_summary(summary | {"wandb/id": mirror.id})
        return mirror

    def log(self, row: Row) -> None:
        """Add a row of the curves."""
        self._run.log(row)

    def log_table(self, name: str, rows: list[dict[str, Any]]) -> None:
        """Add a table."""
        import wandb

        columns = columns_of(rows)
        data = [[row.get(column) for column in columns] for row in rows]
        self._run.log({name: wandb.Table(columns=list(columns), data=data, allow_mixed_types=True)})

    def finish(self, summary: Mapping[str, Any], figures: Mapping[str, bytes], failed: bool = False) -> None:
        """Send the summary and the PNG figures, and close the run."""
        import wandb

        if figures:
            self._run.log({f"figures/{name}": wandb.Image(Image.open(BytesIO(png))) for name, png in figures.items()})
        self._run.summary.update(dict(summary))
        self._run.finish(exit_code=int(failed))
