"""`zoo crossval`, from Python."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from datamodules.errors import require
from zoo.experiments.arms import Arm, flag
from zoo.experiments.sweep import Sweep
from zoo.reports.comparison import Comparison
from zoo.runs.folder import new_folder

# Picking the best of several validations would make a fold's score too good.
AT_THE_END = ["--trainer.check_val_every_n_epoch=1000000", "--trainer.val_check_interval=1.0"]


def crossval(
    folds: int = 5,
    *,
    options: Mapping[str, Any] | None = None,
    jobs: int = 1,
    run_dir: str | Path | None = None,
    flags: Sequence[str] = (),
) -> Comparison:
    """`zoo crossval`: train once for each fold, with a codec fitted on the others, and score the last weights on it.

    The result has one arm, whose runs are the folds: `result.arms[0].estimate(result.metric)`.

    Args:
        folds: The parts into which the training and validation data is cut. The test split stays out.
        options: Options of `zoo fit`, such as `{"model": "LinearRegression", "data": "HousePrices"}`.
        jobs: Runs to train side by side.
        run_dir: The folder. An interrupted cross-validation in it is continued.
        flags: Further flags of `zoo fit`, as on a command line.
    """
    require(folds >= 2, f"Cross-validation needs at least 2 folds, not {folds}.")
    shared = [*AT_THE_END, *flags, *(flag(key, value) for key, value in (options or {}).items())]
    sweep = Sweep(Path(run_dir) if run_dir else new_folder("crossval"))
    sweep.plan(
        f"{folds}-fold cross-validation", shared, [Arm("all", (f"--data.fold=1/{folds}",), {})], folds, folds=True
    )
    sweep.run(jobs)
    return sweep.publish()
