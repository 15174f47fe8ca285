"""One run from its command line to its report, with W&B closed behind it."""

import shlex
import signal
from collections.abc import Sequence
from typing import Any

from lightning.pytorch.utilities.exceptions import SIGTERMException

from zoo.runs.evaluation import Evaluation
from zoo.runs.folder import Run
from zoo.runs.lightning_cli import ZooCLI
from zoo.runs.recorder import Diverged
from zoo.runs.training import Training
from zoo.runs.wandb import Mirror


def fit(args: str | Sequence[str]) -> Run | None:
    """`zoo fit`, with its flags as a line or a list. Returns the run on the first process, and None on the others."""
    training = Training(ZooCLI("fit", shlex.split(args) if isinstance(args, str) else args))
    try:
        training.fit()
    except Diverged:
        if not training.trainer.is_global_zero:
            return None
        _conclude(training.run, training.mirror, failed=True)
        raise
    except BaseException as error:
        if training.mirror:
            training.mirror.finish(training.run.summary, {}, failed=True)
        if isinstance(error, SIGTERMException):  # Lightning's own, where no checkpoints are kept, has status 0
            raise SystemExit(128 + signal.SIGTERM) from None
        raise
    if not training.trainer.is_global_zero:
        return None
    _conclude(training.run, training.mirror)
    if training.stopper.received:  # it came during the last update, and a sweep must not go on to its next run
        raise SystemExit(128 + training.stopper.received)
    return training.run


def evaluate(command: str, args: Sequence[str]) -> tuple[dict[str, Any], Run | None]:
    """`zoo validate` or `zoo test`. Returns the scores and their folder, on the first process alone."""
    cli = ZooCLI(command, args)
    evaluation = Evaluation(cli)
    evaluation.score()
    if not evaluation.trainer.is_global_zero:
        return {}, None
    if run := evaluation.run:
        _conclude(run, Mirror.of(run, cli.plain_config) if cli.config.wandb else None)
    return evaluation.scores, evaluation.run


def _conclude(run: Run, mirror: Mirror | None, failed: bool = False) -> None:
    from zoo.reports.run import write_report  # matplotlib loads after training, not before the first batch

    figures = write_report(run)
    if mirror:
        mirror.finish(run.summary, figures, failed)
