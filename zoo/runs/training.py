"""`zoo fit`: choose the run folder, then train into it."""

import sys
from pathlib import Path
from typing import Any

import lightning as L

from datamodules.errors import require
from zoo.runs.arguments import short
from zoo.runs.folder import Run, new_folder
from zoo.runs.lightning_cli import ZooCLI
from zoo.runs.logger import CurveLogger
from zoo.runs.progress import Progress
from zoo.runs.recorder import Diverged, Recorder
from zoo.runs.signals import StopOnSignal
from zoo.runs.wandb import Mirror, check_login
from zoo.tasks import saved
from zoo.tasks.resume import ExactResume


class Training(L.Callback):
    """One call of `Trainer.fit` with its record.

    The folder is touched only by the first process, and only once everything that can refuse to start has agreed.
    """

    def __init__(self, cli: ZooCLI) -> None:
        self.cli = cli
        self.mirror: Mirror | None = None
        self._claimed = False
        self.earlier = Run.holding(cli.config.ckpt_path) if cli.checkpoint else None
        named = Path(cli.config.run_dir) if cli.config.run_dir else None
        if self.earlier and (named is None or named.resolve() == self.earlier.path.resolve()):
            self.run = self.earlier
        else:
            parts = (cli.plain_config["model"], cli.plain_config["data"])
            self.run = Run(named or new_folder("-".join(short(part["class_path"]) for part in parts if part)))
        self.recorder = Recorder(self.run, cli.plain_config)
        self.logger = CurveLogger(self.run, self.recorder.clock)
        root = cli.config.trainer.default_root_dir or self.run.path
        self.stopper = StopOnSignal(self.recorder)
        self.trainer = cli.build_trainer(self._callbacks(), [self], self.logger, default_root_dir=root)

    def _callbacks(self) -> list[L.Callback]:
        options, callbacks = self.cli.config.trainer, [self.recorder, ExactResume()]
        has_own_bar = "ProgressBar" in str(self.cli.plain_config["trainer"]["callbacks"])
        if options.enable_progress_bar is not False and not has_own_bar:
            callbacks.append(Progress(self.recorder))
        if options.enable_checkpointing is not False:
            callbacks.append(self.stopper)
        return callbacks

    def fit(self) -> None:
        """Train, or go on training."""
        cli = self.cli
        if self.trainer.is_global_zero:
            check_login(cli.config.wandb)
            if self.run is self.earlier:
                require(
                    (name := Path(cli.config.ckpt_path).name) == "last.ckpt",
                    f"Resuming from {name} would overwrite what {self.run.path} did after it.\n"
                    "Resume from last.ckpt, or give a new --run_dir.",
                )
            else:
                self.run.require_free()
            for note in cli.arguments.carried_over(cli.plain_config):
                print(note, file=sys.stderr)
        self.trainer.fit(cli.model, datamodule=cli.datamodule, ckpt_path=cli.config.ckpt_path)
        require(
            self.recorder.started or self.run is self.earlier,
            "There is nothing to train.\nRaise --trainer.max_epochs or --trainer.max_steps.",
        )

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if not trainer.is_global_zero:
            return
        run, config = self.run, self.cli.plain_config
        if run is not self.earlier:
            run.claim()
            self._claimed = True
        if self.earlier:
            run.continue_from(self.earlier, trainer.global_step)
        run.write_config(config)
        if config["wandb"]:
            self.mirror = Mirror.of(run, config)
            self.logger.mirror = self.mirror.log
        if trainer.progress_bar_callback:
            print(self._headline(pl_module), file=sys.stderr)

    def on_exception(self, trainer: L.Trainer, pl_module: L.LightningModule, exception: BaseException) -> None:
        if self._claimed and trainer.global_step == 0 and not isinstance(exception, Diverged):
            self.recorder.started = False
            self.run.release()  # so that the corrected command can use the same folder

    def _headline(self, model: L.LightningModule) -> str:
        data = f" on {type(self.cli.datamodule).__name__}" if self.cli.datamodule else ""
        size = sum(parameter.numel() for parameter in model.parameters())
        devices = f"{self.trainer.world_size} x {self.trainer.strategy.root_device.type}"
        return f"Training {type(model).__name__} ({size:,} parameters){data}, {devices}, into {self.run.path}"

    def on_load_checkpoint(self, trainer: L.Trainer, pl_module: L.LightningModule, checkpoint: dict[str, Any]) -> None:
        before = saved.section(checkpoint).get("processes", trainer.world_size)
        require(
            before == trainer.world_size,
            f"The run was trained by {before} process(es); with {trainer.world_size} its batches and schedule would "
            f"differ.\nResume it with as many, through --trainer.devices.",
        )

    def on_save_checkpoint(self, trainer: L.Trainer, pl_module: L.LightningModule, checkpoint: dict[str, Any]) -> None:
        saved.section(checkpoint)["processes"] = trainer.world_size
