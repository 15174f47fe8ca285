"""`zoo validate` and `zoo test`: score a checkpoint, and add the scores to a run folder."""

import hashlib
import json
from pathlib import Path
from typing import Any

import datamodules
from datamodules.base import Split
from datamodules.errors import require
from datamodules.user_files import UserFiles
from zoo.runs.arguments import short
from zoo.runs.environment import environment
from zoo.runs.folder import Run, flatten
from zoo.runs.lightning_cli import ZooCLI
from zoo.runs.loading import for_inference
from zoo.runs.logger import standard
from zoo.runs.progress import EvaluationProgress
from zoo.runs.recorder import findings_of
from zoo.runs.wandb import check_login
from zoo.tasks import Task


class Evaluation:
    """One pass over a split. The first process ends up with the `scores` and, if there is a folder, the `run`."""

    def __init__(self, cli: ZooCLI) -> None:
        self.cli = cli
        self.split: Split = "val" if cli.command == "validate" else "test"
        self.path = Path(cli.config.ckpt_path).resolve()
        self.home = Run.holding(cli.config.ckpt_path)
        self.run = Run(Path(cli.config.run_dir)) if cli.config.run_dir else self.home
        self.at_home = bool(self.run and self.home and self.run.path.resolve() == self.home.path.resolve())
        shows_progress = cli.config.trainer.enable_progress_bar is not False
        self.trainer = cli.build_trainer([EvaluationProgress()] * shows_progress, enable_checkpointing=False)
        self.scores: dict[str, Any] = {}

    def score(self) -> None:
        """Score the checkpoint and record the result."""
        cli, trainer, run = self.cli, self.trainer, self.run
        require(run or not cli.config.wandb, "The checkpoint lies in no run folder, so W&B needs a --run_dir.")
        if trainer.is_global_zero:
            check_login(cli.config.wandb)
            if run and not self.at_home and run.summary.get("checkpoint") != str(self.path):
                run.require_free()
        model = for_inference(cli)
        self._refuse_leak()
        loop = trainer.validate if self.split == "val" else trainer.test
        results = loop(model, datamodule=cli.datamodule, verbose=False)
        require(results, f"There is no {cli.command} data to score. If --data.val_size is 0, use `zoo test`.")
        scores = standard({name: value for result in results for name, value in result.items()})
        signatures = model.signatures() if isinstance(model, Task) else {}
        self.scores = {**scores, **{f"{self.split}/{name}": text for name, text in signatures.items()}}
        if run and trainer.is_global_zero:
            self._record(run)

    def _refuse_leak(self) -> None:
        """Files that were added or removed since training shift a split that is drawn from them."""
        cli, data = self.cli, self.cli.datamodule
        state = (cli.checkpoint or {}).get(type(data).__qualname__)
        if not (state and isinstance(data, datamodules.DataModule) and isinstance(data, UserFiles)):
            return
        before, now = (each.get("data") or {} for each in (cli.saved, cli.plain_config))
        if before.get("init_args", {}).get("path") == now["init_args"].get("path"):
            data.adopt(cli.model.codec)
            require(
                data.has_own(self.split) or data.fingerprint("train") == state["train"],
                f"The files or their split have changed since training, so the {self.split} split may now hold "
                f"training samples.\nRestore them, or give unseen ones by --data.{self.split}_path.",
            )

    def _record(self, run: Run) -> None:
        if not run.exists():
            run.claim()
            run.write_config({key: value for key, value in self.cli.plain_config.items() if key != "trainer"})
            run.write_summary({"status": "evaluated", "checkpoint": str(self.path)} | environment(self.trainer))
        data, summary = self.cli.datamodule, run.summary
        fingerprint = data.fingerprint(self.split) if isinstance(data, datamodules.DataModule) else None
        parts = (self._other_data(run, fingerprint) or self._other_weights(summary), self._averaging())
        label = "+".join(filter(None, parts))
        if label:
            self.scores = {f"{label}/{name}": value for name, value in self.scores.items()}
        else:
            summary |= {f"{self.split}/fingerprint": fingerprint, f"{self.split}/checkpoint": self.path.name}
            run.write_findings(self.split, findings_of(self.cli.model))
        run.write_summary(summary | self.scores)

    def _other_data(self, run: Run, fingerprint: str | None) -> str | None:
        """A name for the scored data, unless it is the whole of the run's own split."""
        config = self.cli.plain_config
        own, given = (flatten({"data": each.get("data")}) | {"data.batch_size": None} for each in (run.config, config))
        limits = [
            config["trainer"][name] for name in (f"limit_{self.split}_batches", "fast_dev_run", "overfit_batches")
        ]
        known = run.summary.get(f"{self.split}/fingerprint")
        if own == given and not any(limits) and known in (None, fingerprint):
            return None
        key = json.dumps([given, limits, fingerprint, self.path.name], sort_keys=True)
        return f"{short(given['data'] or 'data')}-{hashlib.sha256(key.encode()).hexdigest()[:6]}"

    def _other_weights(self, summary: dict[str, Any]) -> str | None:
        """The checkpoint's name, where its scores would otherwise displace those of best.ckpt."""
        taken = self.split == "val" or summary.get("test/checkpoint") == "best.ckpt"
        return self.path.stem if self.at_home and taken and self.path.name != "best.ckpt" else None

    def _averaging(self) -> str:
        """A name for scores that are not those of the checkpoint alone, with its default decoding."""
        others = [str(Path(path).resolve()) for path in self.cli.config.average_with or []]
        mean = f"mean-{hashlib.sha256(repr(sorted(others)).encode()).hexdigest()[:6]}"
        decoding = [f"{name}={value}" for name, value in self.cli.decoding.items()]
        return "+".join(["tta"] * self.cli.config.tta + [mean] * bool(others) + decoding)
