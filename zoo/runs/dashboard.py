"""W&B workspaces for what the zoo logs."""

from typing import Any

from datamodules.errors import UserError, require
from zoo.runs.wandb import check_login

TRAINING = {
    "Scores": ["val/accuracy", "train/accuracy", "val/loss", "train/loss"],
    "Optimisation": ["step/loss", "step/lr"],
}
ABLATION = {
    "Batch size": ["batch/seconds_per_update", "batch/seconds_per_epoch", "batch/noise_scale"],
    "Warm-up": ["warmup/lr", "warmup/gradient_norm", "warmup/update_ratio"],
    "BatchNorm": ["batchnorm/gap"],
}


def create_dashboard(project: str, entity: str | None = None, group: str | None = None) -> str:
    """Save a workspace for a project's runs or, given its `group`, for one ablation. Returns its address."""
    import wandb
    from wandb.sdk.lib.service.service_connection import WandbApiFailedError

    check_login("online", "zoo dashboard")
    try:
        entity = entity or wandb.Api().default_entity
        require(entity, "This W&B login has no default entity. Give --entity.")
        return _workspace(project, str(entity), group).save().url
    except (wandb.Error, WandbApiFailedError) as error:
        raise UserError(f"W&B did not save the workspace: {error}") from error


def _workspace(project: str, entity: str, group: str | None) -> Any:
    import wandb_workspaces.reports.v2 as wr
    import wandb_workspaces.workspaces as ws

    def section(name: str, panels: list[Any]) -> Any:
        return ws.Section(name=name, panels=panels, is_open=True)

    def lines(metrics: list[str], x: str = "step") -> list[Any]:
        bands: dict[str, Any] = {"groupby_aggfunc": "mean", "groupby_rangefunc": "minmax"} if group else {}
        return [wr.LinePlot(title=f"{metric} by {x}", x=x, y=[metric], **bands) for metric in metrics]

    curves = TRAINING | ABLATION if group else TRAINING
    sections = [section(name, lines(metrics)) for name, metrics in curves.items()]
    sections.insert(1, section("Against time", lines(["val/accuracy", "val/loss"], "seconds")))
    figures = ["scores", "curves"] if group else ["confusion-validation", "worst-mistakes-validation"]
    sections.append(section("Figures", [wr.MediaBrowser(media_keys=[f"figures/{name}"]) for name in figures]))
    runs = ws.RunsetSettings()
    if group:
        sections.insert(0, section("Comparison", [wr.WeavePanelSummaryTable(table_name="comparison")]))
        runs = ws.RunsetSettings(filters=[ws.Metric("Group") == group], groupby=[ws.Config("arm")])
    settings = ws.WorkspaceSettings(x_axis="step", max_runs=30)
    name = f"Ablation {group}" if group else "Training"
    return ws.Workspace(
        entity=entity, project=project, name=name, sections=sections, settings=settings, runset_settings=runs
    )
