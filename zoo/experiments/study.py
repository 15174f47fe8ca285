"""Studies: a claim of the courses, the sweeps that test it, and a verdict computed from their results.

A study is a YAML file in `studies/`; docs/studies.md gives the format.
"""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from datamodules.errors import choose
from datamodules.storage import replacing
from zoo.experiments import single
from zoo.experiments.arms import Arm, ablation_axis, axis_of, cross
from zoo.experiments.sweep import Sweep
from zoo.reports import panels
from zoo.reports.comparison import Comparison, is_share
from zoo.reports.comparison_page import METHOD, scores, write_results
from zoo.reports.page import Section, write_page
from zoo.runs.folder import Run, new_folder

QUICK = "--data=Digits --data.train_size=null --trainer.max_epochs=1"
QUICK_NOTE = "This was a quick run on the digits. It shows that the study works, and says nothing about the claim."


def studies() -> dict[str, Path]:
    """The packaged studies by name."""
    return {path.stem: path for path in sorted(Path(__file__).with_name("studies").glob("*.yaml"))}


@dataclass(frozen=True)
class Check:
    """One testable part of a claim: in a sweep, `metric` is `higher` in one arm than `than`, or the two are `alike`."""

    says: str
    part: str
    metric: str
    than: str
    higher: str | None = None
    alike: str | None = None
    within: float = 0.0

    @property
    def arms(self) -> tuple[str, str]:
        """The two arms' names."""
        return str(self.higher or self.alike), self.than

    def judge(self, comparison: Comparison) -> tuple[str, str]:
        """`held`, `failed` or `unclear`, by the 95% interval of the paired difference; and that evidence."""
        first, second = (comparison[name] for name in self.arms)
        if first.diverged or second.diverged:
            evidence = "; ".join(f"{arm.name}: {comparison.verdict(arm)}" for arm in (first, second) if arm.diverged)
            lost = (first.diverged / len(first.runs), second.diverged / len(second.runs))
            decided = {(0, 1): "failed" if self.alike else "held", (1, 0): "failed"} if is_share(self.metric) else {}
            return decided.get(lost, "unclear"), evidence  # type: ignore[arg-type]
        difference = first.minus(second, self.metric)
        evidence = difference.text(is_share(self.metric), signed=True) + " points" * is_share(self.metric)
        if self.alike:
            nearest, furthest = abs(difference.mean) - difference.margin, abs(difference.mean) + difference.margin
            return "held" if furthest <= self.within else "failed" if nearest > self.within else "unclear", evidence
        return {1: "held", -1: "failed", 0: "unclear"}[difference.sign], evidence


@dataclass(frozen=True)
class StudyResult:
    """What a study found. `checks` has a row for each: what it says, its verdict, and the evidence."""

    claim: str
    verdict: str
    checks: list[list[str]]
    parts: dict[str, Comparison]
    folder: Path


def overall(verdicts: Sequence[str]) -> str:
    """A claim holds only if all its parts do, and fails if any does."""
    return "failed" if "failed" in verdicts else "unclear" if "unclear" in verdicts else "held"


def study(
    name: str, *, quick: bool = False, jobs: int = 1, run_dir: str | Path | None = None, flags: Sequence[str] = ()
) -> StudyResult:
    """`zoo study`: run a packaged study, or continue it, and write its report and figure.png.

    Args:
        name: One of `zoo list studies`.
        quick: Run only the arms that are checked, for one epoch on the digits, with two seeds.
        jobs: Runs to train side by side.
        run_dir: The study's folder, with one sweep in it for each part.
        flags: Further flags of `zoo fit` for every run.
    """
    spec = yaml.safe_load(choose("study", name, studies()).read_bytes())
    folder, checks = Path(run_dir) if run_dir else new_folder(name), [Check(**each) for each in spec["checks"]]
    sweeps = {key: Sweep(folder / key) for key in spec["parts"]}
    if not any(sweep.index for sweep in sweeps.values()):
        Run(folder).require_free()
    for key, part in spec["parts"].items():
        needed = {arm for check in checks if check.part == key for arm in check.arms}
        arms = [arm for arm in _arms(part) if not quick or arm.name in needed]
        shared = shlex.split(f"{spec.get('flags', '')} {part.get('flags', '')} {QUICK * quick}")
        sweeps[key].plan(part["title"], [*shared, *flags], arms, 2 if quick else spec["seeds"], f"{folder.name}-{key}")
    parts = {}
    for key, sweep in sweeps.items():
        sweep.run(jobs)
        for job in sweep.jobs() if spec.get("test") else []:
            if job.run.summary["status"] == "finished" and "test/loss" not in job.run.summary:
                single.evaluate("test", [f"--ckpt_path={job.run.checkpoint('last')}", "--trainer.devices=1"])
        parts[key] = sweep.publish()
    rows = [[check.says, *check.judge(parts[check.part])] for check in checks]
    result = StudyResult(spec["claim"], overall([row[1] for row in rows]), rows, parts, folder)
    _write(name, spec, result, quick)
    return result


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
    shape = (len(spec["figure"][0]), len(spec["figure"]))
    with verdict.figure(name, *shape, height=3.2) as grid:
        for axes, panel in zip(grid, [panel for row in spec["figure"] for panel in row], strict=True):
            _draw(axes, result.parts[panel["part"]], panel)
    with replacing(result.folder / "figure.png") as file:
        file.write(verdict.figures[name])
    tables = [scores(comparison, comparison.title, figure=False) for comparison in result.parts.values()]
    write_results(result.folder, [row | {"part": key} for key, each in result.parts.items() for row in each.rows()])
    write_page(
        result.folder / "report.html",
        f"Study: {name}",
        result.claim,
        {},
        [verdict, *tables, Section("Method", [METHOD])],
    )


def _draw(axes: Any, comparison: Comparison, panel: dict[str, Any]) -> None:
    if "curves" in panel:
        panels.curves(axes, comparison, panel["curves"])
        axes.legend()
    elif "metrics" in panel:
        panels.intervals(axes, comparison, panel["metrics"], panel.get("across"))
    else:
        panels.loss_lines(axes, comparison)
    axes.set_title(panel["title"])
    if "xlabel" in panel:
        axes.set_xlabel(panel["xlabel"])
