"""Studies: a claim of the courses, the sweeps and measurements that test it, and a verdict computed from their results.

A study is a YAML file in `studies/`; docs/studies.md gives the format.
"""

import json
import pkgutil
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import yaml
from lightning.pytorch.utilities.seed import isolate_rng

from datamodules.errors import choose
from datamodules.storage import replacing, write_text
from zoo.experiments import single
from zoo.experiments.arms import Arm, ablation_axis, axis_of, cross
from zoo.experiments.checks import Check, Part, overall
from zoo.experiments.lab.trial import Trial
from zoo.experiments.sweep import INDEX, Sweep
from zoo.reports import study_figure
from zoo.reports.comparison import Comparison
from zoo.reports.comparison_page import METHOD, write_results
from zoo.reports.measurements import Measurements
from zoo.reports.page import Section, write_page
from zoo.runs.folder import Run, new_folder

MEASURED = "measured.json"
QUICK = "--data=Digits --data.train_size=null --trainer.max_epochs=1"
QUICK_NOTE = "This was a quick run. It shows that the study works, and says nothing about the claim."


def studies() -> dict[str, Path]:
    """The packaged studies by name."""
    return {path.stem: path for path in sorted(Path(__file__).with_name("studies").glob("*.yaml"))}


@dataclass(frozen=True)
class StudyResult:
    """What a study found. `checks` has a row for each: what it says, its verdict, and the evidence."""

    claim: str
    verdict: str
    checks: list[list[str]]
    parts: dict[str, Part]
    folder: Path


def study(
    name: str, *, quick: bool = False, jobs: int = 1, run_dir: str | Path | None = None, flags: Sequence[str] = ()
) -> StudyResult:
    """`zoo study`: run a packaged study, or continue it, and write its report and figure.png.

    Args:
        name: One of `zoo list studies`.
        quick: Run only the arms that are checked, briefly and with one seed.
        jobs: Runs to train side by side.
        run_dir: The study's folder, with a folder in it for each part.
        flags: Further flags of `zoo fit` for every run.
    """
    spec = yaml.safe_load(choose("study", name, studies()).read_bytes())
    folder, checks = Path(run_dir) if run_dir else new_folder(name), [Check(**each) for each in spec["checks"]]
    sweeps = {key: Sweep(folder / key) for key, part in spec["parts"].items() if "measure" not in part}
    if not any((folder / key / name).exists() for key in spec["parts"] for name in (INDEX, MEASURED)):
        Run(folder).require_free()
    seeds, measured_on = 1 if quick else spec["seeds"], {part.get("of") for part in spec["parts"].values()}
    for key, sweep in sweeps.items():
        part, needed = spec["parts"][key], {arm for check in checks if check.part == key for arm in check.arms}
        arms = [arm for arm in _arms(part) if not quick or arm.name in needed or key in measured_on]
        brief = part.get("quick", spec.get("quick", QUICK)) * quick
        shared = shlex.split(f"{spec.get('flags', '')} {part.get('flags', '')} {brief}")
        sweep.plan(part["title"], [*shared, *flags], arms, seeds, f"{folder.name}-{key}")
    parts: dict[str, Any] = {}
    for key, part in spec["parts"].items():
        if key in sweeps:
            parts[key] = _trained(sweeps[key], jobs, spec.get("test", False))
        else:
            parts[key] = _measured(folder / key, part, parts.get(part.get("of")), seeds, quick)
    rows = [[check.says, *check.judge(parts[check.part])] for check in checks]
    result = StudyResult(spec["claim"], overall([row[1] for row in rows]), rows, parts, folder)
    _write(name, spec, result, quick)
    return result


def _trained(sweep: Sweep, jobs: int, test: bool) -> Comparison:
    sweep.run(jobs)
    for job in sweep.jobs() if test else []:
        if job.run.summary["status"] == "finished" and "test/loss" not in job.run.summary:
            single.evaluate("test", [f"--ckpt_path={job.run.checkpoint('last')}", "--trainer.devices=1"])
    return sweep.publish()


def _measured(folder: Path, part: dict[str, Any], sweep: Comparison | None, seeds: int, quick: bool) -> Measurements:
    """What a function of `lab` finds with each seed, or with each of a sweep's."""
    measure, found = pkgutil.resolve_name(f"zoo.experiments.lab.{part['measure']}"), {}
    for seed in sweep.arms[0].runs if sweep else range(seeds):
        print(f"{part['title']}, seed {seed}", file=sys.stderr)
        with isolate_rng():
            torch.manual_seed(seed)
            found[seed] = json.loads(json.dumps(measure(Trial(seed, quick, sweep)), default=lambda each: each.tolist()))
    write_text(folder / MEASURED, json.dumps(found))
    return Measurements(part["title"], found)


def _arms(part: dict[str, Any]) -> list[Arm]:
    if "ablation" in part:
        first = ablation_axis(part["ablation"], part["values"])
    else:
        first = {name: shlex.split(flags) for name, flags in part["arms"].items()}
    return cross({"value": first} | {key: axis_of(key, values) for key, values in part.get("set", {}).items()})


def _write(name: str, spec: dict[str, Any], result: StudyResult, quick: bool) -> None:
    notes = [QUICK_NOTE] * quick + ["A part holds if the 95% interval of the paired difference lies on its side."]
    verdict = Section(
        f"The claim: {result.verdict}", notes, ("part of the claim", "verdict", "difference"), result.checks
    )
    study_figure.draw(verdict, name, spec["figure"], result.parts)
    with replacing(result.folder / "figure.png") as file:
        file.write(verdict.figures[name])
    tables = [Section(part.title, part.notes(), *part.table()) for part in result.parts.values()]
    write_results(result.folder, [row | {"part": key} for key, each in result.parts.items() for row in each.rows()])
    write_page(
        result.folder / "report.html",
        f"Study: {name}",
        result.claim,
        {},
        [verdict, *tables, Section("Method", [METHOD])],
    )
