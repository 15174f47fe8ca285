"""Arms compared over seeds, on their validation scores."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from datamodules.errors import require
from zoo.reports.statistics import Estimate
from zoo.runs.folder import Row, Run, flatten

# Options that do not tell one arm from another.
INCIDENTAL = ("seed_everything", "wandb", "wandb_project", "wandb_group", "trainer.enable_progress_bar")


@dataclass
class Outcome:
    """The runs of one arm, by seed. `columns` are its `value` and any other settings that define it."""

    name: str
    runs: dict[int, Run]
    columns: dict[str, str] = field(default_factory=dict)

    @cached_property
    def summaries(self) -> dict[int, dict[str, Any]]:
        """Each run's summary."""
        return {seed: run.summary for seed, run in self.runs.items()}

    @cached_property
    def curves(self) -> dict[int, list[Row]]:
        """Each run's metrics.csv."""
        return {seed: run.curves for seed, run in self.runs.items()}

    @property
    def diverged(self) -> int:
        """The number of runs that did."""
        return sum(summary["status"] == "diverged" for summary in self.summaries.values())

    def values(self, metric: str) -> dict[int, float]:
        """By seed, for the finished runs: a key of the summary, `A - B` of two, `log A`, or `mean A` over a curve."""
        finished = {seed: summary for seed, summary in self.summaries.items() if summary["status"] == "finished"}
        if " - " in metric:
            first, second = map(self.values, metric.split(" - "))
            return {seed: first[seed] - second[seed] for seed in first if seed in second}
        if metric.startswith("log "):
            return {seed: math.log10(max(value, 1e-300)) for seed, value in self.values(metric[4:]).items()}
        if metric.startswith("mean "):
            name = metric.removeprefix("mean ")
            return {seed: fmean(row[name] for row in self.curves[seed] if name in row) for seed in finished}
        return {
            seed: summary[metric] for seed, summary in finished.items() if isinstance(summary.get(metric), int | float)
        }

    def estimate(self, metric: str) -> Estimate:
        """The mean and interval over seeds."""
        return Estimate.of(list(self.values(metric).values()))

    def minus(self, other: "Outcome", metric: str) -> Estimate:
        """The paired difference from another arm. An accuracy cannot be told apart by less than one sample."""
        samples = self.values(f"{metric.partition('/')[0]}/samples") if is_share(metric) else {}
        resolution = 1.001 / min(samples.values()) if samples else 0.0
        return Estimate.paired(self.values(metric), other.values(metric), resolution)


def is_share(metric: str) -> bool:
    """Whether a metric runs from 0 to 1 and reads best as a percentage."""
    return metric.endswith(("accuracy", "/acc", " share"))


@dataclass
class Comparison:
    """Arms side by side. The first is the one that the others are measured against."""

    title: str
    arms: list[Outcome]
    remarks: list[str] = field(default_factory=list)
    over: str = "seeds"  # what tells an arm's runs apart

    def __post_init__(self) -> None:
        summaries = [summary for arm in self.arms for summary in arm.summaries.values()]
        monitors = {
            (summary["best/metric"], summary["best/mode"]) for summary in summaries if summary.get("best/metric")
        }
        require(len(monitors) <= 1, f"These runs have different scores, which do not compare: {sorted(monitors)}.")
        require(
            monitors or all(summary["status"] == "diverged" for summary in summaries),
            "Arms are compared on validation data, and these runs have no validation score.\n"
            "Keep a validation split, and in a module of your own log val_loss or val_acc.",
        )
        self.metric: str
        self.mode: str
        self.metric, self.mode = monitors.pop() if monitors else ("val/loss", "min")
        self.training_metric = self.metric.replace("val/", "train/")
        scored = {(seed, each.get("val/fingerprint")) for arm in self.arms for seed, each in arm.summaries.items()}
        if max(Counter(seed for seed, fingerprint in scored if fingerprint).values(), default=0) > 1:
            self.remarks.append("The arms were validated on different data, so their scores are not alike in kind.")

    def __getitem__(self, name: str) -> Outcome:
        return {arm.name: arm for arm in self.arms}[name]

    def verdict(self, arm: Outcome) -> str:
        """How an arm stands against the first, in words."""
        first = self.arms[0]
        if arm.diverged:
            return f"diverged ({arm.diverged} of {len(arm.runs)})"
        if arm is first:
            return "baseline"
        difference = arm.minus(first, self.metric)
        if difference.count < 2:
            return "the baseline diverged" if first.diverged else "too few shared seeds to tell"
        if not difference.sign:
            return "no clear difference"
        return "better" if (difference.sign > 0) == (self.mode == "max") else "worse"

    def table(self) -> tuple[list[str], list[list[str]]]:
        """A header and a row for each arm."""
        percent, name = is_share(self.metric), self.metric.partition("/")[2]
        unit = f"{name} %" if percent else name
        if self.over == "folds":
            return self._by_fold(self.arms[0])
        header = ["arm", f"training {unit}", f"validation {unit}", "difference", "verdict", "updates", "seconds"]
        return header, [
            [
                arm.name,
                arm.estimate(self.training_metric).text(percent),
                arm.estimate(self.metric).text(percent),
                "" if arm is self.arms[0] else arm.minus(self.arms[0], self.metric).text(percent, signed=True),
                self.verdict(arm),
                *(f"{e.mean:,.{digits}f}" if (e := arm.estimate(key)).count else "-" for key, digits in COSTS.items()),
            ]
            for arm in self.arms
        ]

    def _by_fold(self, arm: Outcome) -> tuple[list[str], list[list[str]]]:
        logged = {name for summary in arm.summaries.values() for name in summary if name.startswith("val/")}
        others = sorted(logged - {self.metric, "val/samples", "val/fingerprint", "val/top5"})
        metrics = [name for name in (self.training_metric, self.metric, *others) if arm.values(name)]
        rows = [
            [run.path.name]
            + [
                Estimate.of([v] if (v := arm.values(m).get(seed)) is not None else []).text(is_share(m))
                for m in metrics
            ]
            for seed, run in arm.runs.items()
        ]
        mean = f"mean, without {arm.diverged} that diverged" if arm.diverged else "mean"
        rows.append([mean, *(arm.estimate(name).text(is_share(name)) for name in metrics)])
        return ["fold", *(name + " %" * is_share(name) for name in metrics)], rows

    def notes(self) -> list[str]:
        """What a reader must know besides the table, such as which arms accumulated under BatchNorm."""
        arms_by_note = defaultdict(list)
        for arm in self.arms:
            for found in next(iter(arm.runs.values())).findings("training").values():
                for note in found.get("notes", []):
                    arms_by_note[note].append(arm.name)
        return self.remarks + [f"{'; '.join(names)}: {note}" for note, names in arms_by_note.items()]

    def rows(self) -> list[dict[str, Any]]:
        """The content of results.csv: a row per run."""
        return [
            {"value": arm.name, "seed": seed}
            | summary
            | arm.columns
            | {"arm": arm.name, "run": arm.runs[seed].path.name}
            for arm in self.arms
            for seed, summary in arm.summaries.items()
        ]


COSTS = {"train/updates": 0, "train/seconds": 1}


def compare_runs(runs: Sequence[Run]) -> Comparison:
    """Any runs. Those that differ only in their seed are one arm, named after what sets it apart."""
    runs = list({run.path.resolve(): run for run in runs}.values())
    ended = [run for run in runs if run.summary["status"] in ("finished", "diverged")]
    require(ended, "None of these runs has finished training. Resume them with `zoo fit --ckpt_path`.")
    groups: dict[tuple[str, Path | None], tuple[dict[str, Any], dict[int, Run]]] = {}
    for run in ended:
        options = flatten(run.config)
        seed = int(options["seed_everything"])
        options = {name: value for name, value in options.items() if name not in INCIDENTAL}
        key: tuple[str, Path | None] = (json.dumps(options, sort_keys=True), None)
        if key in groups and seed in groups[key][1]:  # a repeat is no further evidence, so it stands apart
            key = (key[0], run.path)
        groups.setdefault(key, (options, {}))[1][seed] = run
    names = [_distinction(options, [each for each, _ in groups.values()]) for options, _ in groups.values()]
    arms = [
        Outcome(name if name and names.count(name) == 1 else str(next(iter(seeds.values())).path), seeds)
        for name, (_, seeds) in zip(names, groups.values(), strict=True)
    ]
    left_out = [f"{run.path} has not finished, and is left out." for run in runs if run not in ended]
    return Comparison(f"{len(ended)} runs compared", arms, left_out)


def _distinction(options: dict[str, Any], everyone: list[dict[str, Any]]) -> str:
    if options.get("arm"):
        return options["arm"]
    differing = [name for name, value in options.items() if any(other.get(name, value) != value for other in everyone)]
    parts = [
        str(options[name]).rpartition(".")[2] if name in ("model", "data") else f"{name}={options[name]}"
        for name in differing
    ]
    return text if len(text := ", ".join(parts)) <= 60 else ""
