"""Arms times seeds, in a folder that an interrupted sweep continues from."""

import json
import re
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from lightning.pytorch.utilities.seed import isolate_rng

from datamodules.errors import require
from datamodules.storage import write_text
from zoo.experiments.arms import Arm, flag
from zoo.experiments.jobs import Job, work, work_side_by_side
from zoo.reports.comparison import Comparison, Outcome
from zoo.reports.comparison_page import write_comparison
from zoo.reports.run import title_of
from zoo.runs.folder import Run, config_text, flatten
from zoo.runs.lightning_cli import ZooCLI
from zoo.runs.wandb import Mirror, check_login

INDEX = "sweep.json"
FIRST_ARM = "{first}"  # in a flag, stands for the first arm's run folder of the same seed


class Sweep:
    """A sweep's folder. Its index names the arms and their runs; `jobs/` holds each run's configuration."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.index: dict[str, Any] = json.loads((folder / INDEX).read_bytes()) if self.is_at(folder) else {}

    @staticmethod
    def is_at(folder: Path) -> bool:
        """Whether a sweep has been started in a folder."""
        return (folder / INDEX).is_file()

    def plan(
        self,
        subject: str,
        flags: Sequence[str],
        arms: Sequence[Arm],
        seeds: int,
        group: str | None = None,
        folds: bool = False,
    ) -> None:
        """Check every arm and write the jobs down. An earlier sweep may gain arms and seeds, but none may change.

        With `folds`, an arm's runs differ in the fold that validates them as well as in their seed.
        """
        require(seeds >= 1, "A sweep needs at least 1 seed, and intervals need 2.")
        if not self.index:
            Run(self.folder).require_free()
        slugs = {arm.name: re.sub(r"[^\w.=]+", "-", arm.name.replace("%", "pct")).strip("-.") for arm in arms}
        if len({slug.lower() for slug in slugs.values()}) < len(arms):
            slugs = {name: f"{i + 1}-{slug}" for i, (name, slug) in enumerate(slugs.items())}
        texts, entries, distributed = {}, [], False
        for arm in arms:
            config, processes = _checked([*flags, *arm.flags, flag("arm", arm.name)])
            config["wandb_group"] = config["wandb_group"] or group or self.folder.resolve().name
            distributed |= processes > 1
            first_seed, runs = int(config["seed_everything"]), {}
            for seed in range(first_seed, first_seed + seeds):
                runs[seed] = f"{slugs[arm.name]}-seed{seed}"
                if folds:
                    runs[seed] = f"fold{seed - first_seed + 1}"
                    config["data"]["init_args"]["fold"] = f"{seed - first_seed + 1}/{seeds}"
                text = config_text(config | {"seed_everything": seed})
                texts[runs[seed]] = text.replace(FIRST_ARM, str(self.folder / f"{slugs[arms[0].name]}-seed{seed}"))
            waits = any(FIRST_ARM in each for each in arm.flags)
            entries.append({"name": arm.name, "columns": arm.columns, "runs": runs, "waits": waits})
        check_login(config["wandb"])
        for name, text in texts.items():
            _require_unchanged(self._job(name), text)
        wandb = {key: config[key] for key in ("wandb", "wandb_project", "wandb_group")}
        index = {"title": f"{subject}: {title_of(config)}", "arms": entries, "distributed": distributed, **wandb}
        index["over"] = "folds" if folds else "seeds"
        self.index = json.loads(json.dumps({"wandb_id": uuid.uuid4().hex[:12]} | self.index | index))
        write_text(self.folder / INDEX, json.dumps(self.index, indent=2))
        for name, text in texts.items():
            write_text(self._job(name).config, text)

    def _job(self, name: str) -> Job:
        return Job(self.folder / "jobs" / f"{name}.yaml")

    def jobs(self, waits: bool | None = None) -> list[Job]:
        """Seed by seed, so that a sweep that is cut short has whole pairs."""
        runs = [arm["runs"].values() for arm in self.index["arms"] if waits in (None, arm["waits"])]
        return [self._job(name) for names in zip(*runs, strict=True) for name in names]

    def run(self, workers: int = 1) -> None:
        """Run the jobs that are not done."""
        require(workers >= 1, "--jobs must be at least 1.")
        require(
            workers == 1 or not self.index["distributed"], "Use either --jobs or several --trainer.devices, not both."
        )
        for jobs in (self.jobs(waits=False), self.jobs(waits=True)):
            if workers > 1:
                work_side_by_side(jobs, workers)
            else:
                with isolate_rng():
                    work(jobs, self.index["distributed"])
        require(all(job.is_done for job in self.jobs()), f"Another command is still working in {self.folder}.")

    def comparison(self) -> Comparison:
        """The runs that are done."""
        arms = []
        for arm in self.index["arms"]:
            jobs = {int(seed): self._job(name) for seed, name in arm["runs"].items()}
            if runs := {seed: job.run for seed, job in jobs.items() if job.is_done}:
                arms.append(Outcome(arm["name"], runs, arm["columns"]))
        require(arms, f"No run in {self.folder} has finished. The command that started the sweep continues it.")
        missing = sum(not job.is_done for job in self.jobs())
        return Comparison(
            self.index["title"], arms, [f"{missing} run(s) have not finished."] * bool(missing), self.index["over"]
        )

    def publish(self) -> Comparison:
        """Write results.csv and report.html, and send them to W&B if the runs went there."""
        comparison, index = self.comparison(), self.index
        figures = write_comparison(comparison, self.folder)
        if index["wandb"]:
            options = {"group": index["wandb_group"], "job_type": "summary"}
            mirror = Mirror(self.folder, index["wandb"], index["wandb_project"], index["wandb_id"], **options)
            header, rows = comparison.table()
            mirror.log_table("comparison", [dict(zip(header, row, strict=True)) for row in rows])
            mirror.log_table("results", comparison.rows())
            mirror.finish({}, figures)
        return comparison


def _checked(args: list[str]) -> tuple[dict[str, Any], int]:
    """An arm's full configuration and its number of processes. Whatever `zoo fit` would refuse at once is refused."""
    with isolate_rng():
        cli = ZooCLI("fit", args)
    require(cli.checkpoint is None, "A sweep starts its own runs. To continue one, repeat its command and --run_dir.")
    require(cli.config.seed_everything is not False, "Arms are paired by seed, so --seed_everything cannot be false.")
    limits = cli.plain_config["trainer"]
    require(
        limits["max_epochs"] not in (None, -1) or limits["max_steps"] != -1 or limits["max_time"],
        "The arms need a budget, such as --budget 10ep.",
    )
    if limits["devices"] == "auto":
        limits["devices"] = cli.config.trainer.devices = 1
    return cli.plain_config, cli.build_trainer(enable_checkpointing=False).world_size


def _require_unchanged(job: Job, text: str) -> None:
    require(
        job.config.exists() or not job.run.path.exists(), f"{job.run.path} is in the way. Choose another --run_dir."
    )
    if job.run.checkpoint("last").exists() or job.is_done:
        before, now = (flatten(yaml.safe_load(each)) for each in (job.config.read_bytes(), text))
        changed = [name for name in before | now if before.get(name) != now.get(name) and name != "wandb_group"]
        require(
            not changed,
            f"{job.run.path} holds a run with another {', '.join(changed[:3])}.\n"
            "Repeat the earlier options to continue that sweep, or choose another --run_dir.",
        )
