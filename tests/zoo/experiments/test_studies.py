import csv
from pathlib import Path

import pytest

from zoo.experiments.checks import Check, overall
from zoo.experiments.study import studies
from zoo.reports.comparison import Comparison, Outcome
from zoo.reports.measurements import Measurements
from zoo.runs.folder import Run


@pytest.mark.parametrize("name", studies())
def test_every_study_runs_quickly_to_a_verdict(zoo_command, visit, monkeypatch, real, name):
    for data in ("TimeMachine", "Multi30k", "FashionMNIST"):
        if data in studies()[name].read_text():
            real(data)
    monkeypatch.setattr("zoo.reports.run.write_report", lambda run: run.report.touch())  # the runs' own pages are slow
    out = zoo_command(f"study {name} --quick --run_dir study --trainer.accelerator cpu").out
    page = visit("study/report.html")
    assert page.inner_text("h2") == f"The claim: {out.splitlines()[-2].split()[1]}"
    evidence = page.locator("section").first.locator("td:last-child").all_inner_texts()
    assert all(any(map(str.isdigit, text)) for text in evidence), "every check found its metric"
    assert Path("study/figure.png").stat().st_size > 10_000
    rows = list(csv.DictReader(Path("study/results.csv").read_text().splitlines()))
    assert all(Run(Path("study", row["part"], row["run"])).exists() for row in rows if row.get("run"))
    assert {row["seed"] for row in rows} == {"0"}


def arm(name, accuracies):
    runs = {seed: Run(Path(f"{name}{seed}")) for seed in range(len(accuracies))}
    for run, accuracy in zip(runs.values(), accuracies, strict=True):
        scores = {"val/accuracy": accuracy, "val/samples": 1000, "best/metric": "val/accuracy", "best/mode": "max"}
        run.write_summary({"status": "finished", **scores} if accuracy else {"status": "diverged"})
    return Outcome(name, runs)


@pytest.mark.parametrize(
    ("accuracies", "higher", "alike"),
    [
        ([0.85, 0.91, 0.95], "held", "failed"),
        ([0.75, 0.81, 0.85], "failed", "failed"),
        ([0.9, 0.7, 0.95], "unclear", "unclear"),
        ([0.801, 0.851, 0.901], "unclear", "held"),  # by one sample every time
        ([None, None, None], "failed", "failed"),
        ([0.99, 0.99, None], "unclear", "unclear"),
    ],
)
def test_verdicts_come_from_the_paired_interval(accuracies, higher, alike):
    comparison = Comparison("", [arm("b", [0.8, 0.85, 0.9]), arm("a", accuracies)])
    shared = {"says": "", "part": "", "metric": "val/accuracy", "than": "b"}
    assert Check(**shared, higher="a").judge(comparison)[0] == higher
    assert Check(**shared, alike="a", within=0.01).judge(comparison)[0] == alike


def test_a_claim_holds_only_if_all_its_parts_do():
    assert [overall(["held", last]) for last in ("held", "unclear", "failed")] == ["held", "unclear", "failed"]


@pytest.mark.parametrize(
    ("sides", "verdict"),
    [
        ({"higher": "a", "than": 4}, "held"),
        ({"higher": 4, "than": "a"}, "failed"),
        ({"higher": "a - b", "than": "b"}, "held"),
        ({"alike": "a - b", "than": 3, "within": 0.01}, "held"),
        ({"alike": "b", "than": 2, "within": 0.01}, "unclear"),
    ],
)
def test_a_side_may_be_a_number_or_a_difference(sides, verdict):
    found = {seed: {"a": {"m": 5 + noise}, "b": {"m": 2 + noise}} for seed, noise in enumerate([-0.1, 0, 0.1])}
    assert Check("", "", "m", **sides).judge(Measurements("", found))[0] == verdict
