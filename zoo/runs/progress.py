"""Training progress: one bar for the whole run in a terminal, and plain lines anywhere."""

import math
import sys
from time import monotonic
from typing import Any

import lightning as L
from lightning.pytorch.callbacks import ProgressBar, TQDMProgressBar
from tqdm import tqdm

from zoo.runs.logger import standard
from zoo.runs.recorder import Recorder

SECONDS_BETWEEN_EPOCH_LINES = 1  # at least
SECONDS_BETWEEN_LINES = 30  # at most, where there is no bar to watch


class Progress(ProgressBar):
    """Lightning's own bars cost more per step than a small model does, and fill a log file with redrawn lines."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self.recorder = recorder
        self._enabled = True
        self._bar: tqdm | None = None
        self._printed = -math.inf
        self._unprinted: str | None = None

    def disable(self) -> None:
        self._enabled = False

    def enable(self) -> None:
        self._enabled = True

    def print(self, *args: Any, **kwargs: Any) -> None:
        if self._enabled:
            tqdm.write(" ".join(map(str, args)), file=sys.stderr)
            self._printed, self._unprinted = monotonic(), None

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self._started = monotonic()
        if self._enabled and sys.stderr.isatty():
            total = trainer.estimated_stepping_batches
            known = total if 0 < total < math.inf else None
            self._bar = tqdm(desc="Training", total=known, initial=trainer.global_step, unit=" steps", leave=False)

    def on_train_batch_end(
        self, trainer: L.Trainer, pl_module: L.LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        if self._bar is not None:
            if self._bar.update(trainer.global_step - self._bar.n) and not math.isnan(self.recorder.loss):
                self._bar.set_postfix_str(f"loss {self.recorder.loss:.4f}", refresh=False)
        elif monotonic() - max(self._printed, self._started) > SECONDS_BETWEEN_LINES:
            loss = "" if math.isnan(self.recorder.loss) else f"  loss {self.recorder.loss:.4f}"
            self.print(f"{_epoch(trainer)}  batch {batch_idx + 1}/{trainer.num_training_batches}{loss}")

    def on_train_epoch_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if self._unprinted and monotonic() - self._printed >= SECONDS_BETWEEN_EPOCH_LINES:
            self._print_epoch(trainer)

    def on_train_epoch_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self._unprinted = _epoch(trainer)  # the module logs its own scores after this hook

    def on_train_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self._close()
        if self._unprinted:
            self._print_epoch(trainer)

    def on_exception(self, trainer: L.Trainer, pl_module: L.LightningModule, exception: BaseException) -> None:
        self._close()

    def _close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _print_epoch(self, trainer: L.Trainer) -> None:
        scores = sorted(standard(trainer.progress_bar_metrics).items())
        cells = [f"{name} {value:.4f}" for name, value in scores]
        self.print("  ".join([str(self._unprinted), *cells, f"{self.recorder.clock()['seconds']:.1f} s"]))


def _epoch(trainer: L.Trainer) -> str:
    last = f"/{trainer.max_epochs}" if trainer.max_epochs and trainer.max_epochs > 0 else ""
    return f"epoch {trainer.current_epoch + 1}{last}"


class EvaluationProgress(TQDMProgressBar):
    """Lightning's bar for `validate` and `test`, in a terminal alone."""

    def __init__(self) -> None:
        super().__init__(refresh_rate=int(sys.stdout.isatty()))
