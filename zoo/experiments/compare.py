"""`zoo report`: the page of any folders that hold runs."""

from collections.abc import Sequence
from pathlib import Path

from zoo.experiments.sweep import Sweep
from zoo.reports.comparison import Comparison, compare_runs
from zoo.reports.comparison_page import write_comparison
from zoo.reports.run import write_report
from zoo.runs.folder import Run, new_folder


def compare(folders: Sequence[Path], run_dir: Path | None = None) -> tuple[Comparison | None, Path]:
    """Returns the comparison and its page. One folder by itself has its own page drawn again."""
    first = folders[0]
    if len(folders) == 1 and run_dir is None and Run(first).exists():
        write_report(Run(first))
        return None, Run(first).report
    if len(folders) == 1 and Sweep.is_at(first):
        comparison, out = Sweep(first).comparison(), run_dir or first
    else:
        comparison, out = (
            compare_runs([run for folder in folders for run in _runs_in(folder)]),
            run_dir or new_folder("report"),
        )
    if not (out == first and Sweep.is_at(first)):
        Run(out).require_free()
    write_comparison(comparison, out)
    return comparison, Run(out).report


def _runs_in(folder: Path) -> list[Run]:
    """A run itself, a sweep's runs, or those of the runs and sweeps right inside a folder."""
    if Sweep.is_at(folder):
        return [job.run for job in Sweep(folder).jobs() if job.run.exists()]
    children = [path for path in sorted(folder.glob("*")) if Run(path).exists() or Sweep.is_at(path)]
    inside = [run for path in children for run in _runs_in(path)]
    return inside if inside and not Run(folder).exists() else [Run.open(folder)]
