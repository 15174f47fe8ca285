"""`zoo ablate`, from Python."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from datamodules.errors import require
from zoo.experiments.arms import ablation_axis, axis_of, budget_flags, cross, flag
from zoo.experiments.sweep import Sweep
from zoo.reports.comparison import Comparison
from zoo.runs.folder import new_folder


def ablate(
    ablation: str | None = None,
    values: Sequence[Any] = (),
    *,
    seeds: int = 3,
    options: Mapping[str, Any] | None = None,
    set: Mapping[str, Sequence[Any]] | None = None,
    budget: str | None = None,
    jobs: int = 1,
    run_dir: str | Path | None = None,
    flags: Sequence[str] = (),
) -> Comparison:
    """`zoo ablate`: train every arm with every seed, write the report, and return the comparison.

    Args:
        ablation: batch-size, warmup or batchnorm. Without one, `set` alone makes the arms.
        values: The ablation's values. The others are measured against the first.
        seeds: Runs per arm. Arms share their initial weights and data order seed by seed.
        options: Options of `zoo fit` for all arms, such as `{"model": "MLP", "data": "MNIST", "model.lr": 0.1}`.
            `ablation.NAME` is an argument of the ablation's callback.
        set: Options to cross the arms with, each with its values.
        budget: Equal epochs ("10ep"), updates ("2000updates") or seconds ("30s"). By default, the Trainer's limits.
        jobs: Runs to train side by side.
        run_dir: The sweep's folder. An interrupted sweep in it is continued.
        flags: Further flags of `zoo fit`, as on a command line.
    """
    options, crossed = dict(options or {}), dict(set or {})
    require(
        bool(ablation) == bool(values), "An ablation and its values go together, as in: batch-size --values 32,256."
    )
    require(ablation or crossed, "There is nothing to compare. Name an ablation with --values, or give --set KEY=A,B.")
    own = [key for key in options | crossed if key.startswith("ablation.")]
    require(ablation or not own, f"{', '.join(own)} needs an ablation: batch-size, warmup or batchnorm.")
    require(
        ablation != "warmup" or "model.warmup" not in crossed,
        "The ablation replaces the model's warm-up, so model.warmup would change nothing.",
    )
    axes = {ablation: ablation_axis(ablation, values)} if ablation else {}
    axes |= {key: axis_of(key, each) for key, each in crossed.items()}
    arms = cross(axes, [flag(key, value) for key, value in options.items() if key in own])
    shared = [*flags, *(flag(key, value) for key, value in options.items() if key not in own)]
    sweep = Sweep(Path(run_dir) if run_dir else new_folder(ablation or "sweep"))
    sweep.plan(" x ".join(axes), shared + (budget_flags(budget) if budget else []), arms, seeds)
    sweep.run(jobs)
    return sweep.publish()
