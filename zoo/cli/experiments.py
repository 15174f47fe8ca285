"""`zoo ablate`, `crossval`, `study`, `report` and `dashboard`."""

import argparse
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from datamodules.errors import require
from zoo.cli.printing import print_table
from zoo.experiments import ablation as ablations
from zoo.experiments import crossvalidation
from zoo.experiments import study as studies
from zoo.experiments.arms import ABLATIONS
from zoo.experiments.checks import Part
from zoo.experiments.compare import compare
from zoo.runs.dashboard import create_dashboard
from zoo.runs.folder import new_folder


def _parser(command: str, usage: str, description: str) -> argparse.ArgumentParser:
    prog = f"zoo {command}"
    return argparse.ArgumentParser(prog=prog, usage=f"{prog} {usage}", description=description, allow_abbrev=False)


def _add_running_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=int, default=1, help="runs to train side by side, one per GPU if there are any")
    parser.add_argument("--run_dir", help="the folder for the results; the same command continues what is in it")


def _split_name(args: list[str]) -> tuple[str | None, list[str]]:
    """A leading name. Anywhere else it could not be told from the value of one of fit's flags."""
    return (args[0], args[1:]) if args and not args[0].startswith("-") else (None, args)


def ablate(args: list[str]) -> None:
    """Run a sweep and print its table."""
    usage = f"[{'|'.join(ABLATIONS)} --values A,B,C] [OPTIONS] FLAGS_OF_FIT"
    parser = _parser("ablate", usage, "Train each arm with several seeds, and compare them on validation data.")
    parser.add_argument("--values", type=_split, default=[], help="the ablation's values; the first is the baseline")
    parser.add_argument("--seeds", type=int, default=3, help="runs per arm (default: 3)")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=A,B", help="cross the arms with an option")
    parser.add_argument("--budget", help="equal epochs (10ep), updates (2000updates) or seconds (30s)")
    _add_running_options(parser)
    parser.epilog = "--ablation.NAME VALUE sets an argument of the callback, as in --ablation.scaling linear."
    name, args = _split_name(args)
    for own in {arg.partition("=")[0] for arg in args if arg.startswith("--ablation.")}:
        parser.add_argument(own)
    options, flags = parser.parse_known_args(args)
    require(all("=" in each for each in options.set), "--set takes an option and its values: --set model.lr=0.1,0.01.")
    folder = Path(options.run_dir or new_folder(name or "sweep"))
    with _continuable(folder):
        comparison = ablations.ablate(
            name,
            options.values,
            seeds=options.seeds,
            options={key: value for key, value in vars(options).items() if key.startswith("ablation.")},
            set={key.lstrip("-"): _split(values) for key, _, values in (each.partition("=") for each in options.set)},
            budget=options.budget,
            jobs=options.jobs,
            run_dir=folder,
            flags=flags,
        )
    _show(comparison)
    print(f"report  {folder / 'report.html'}")


def crossval(args: list[str]) -> None:
    """Cross-validate, and print each fold's scores and their mean."""
    parser = _parser(
        "crossval", "[--folds K] [OPTIONS] FLAGS_OF_FIT", "Validate on each fold after training on the rest."
    )
    parser.add_argument("--folds", type=int, default=5, help="(default: 5)")
    _add_running_options(parser)
    options, flags = parser.parse_known_args(args)
    folder = Path(options.run_dir or new_folder("crossval"))
    with _continuable(folder):
        _show(crossvalidation.crossval(options.folds, jobs=options.jobs, run_dir=folder, flags=flags))
    print(f"report  {folder / 'report.html'}")


def study(args: list[str]) -> None:
    """Run a study and print its verdict."""
    parser = _parser("study", "NAME [OPTIONS] [FLAGS_OF_FIT]", "Test a claim of the courses; see `zoo list studies`.")
    parser.add_argument("--quick", action="store_true", help="a run of seconds, to see it work")
    _add_running_options(parser)
    name, args = _split_name(args)
    options, flags = parser.parse_known_args(args)
    require(name, f"Name the study first: {', '.join(studies.studies())}.")
    folder = Path(options.run_dir or new_folder(str(name)))
    with _continuable(folder):
        result = studies.study(str(name), quick=options.quick, jobs=options.jobs, run_dir=folder, flags=flags)
    for comparison in result.parts.values():
        _show(comparison)
    print_table(result.claim, ["part of the claim", "verdict", "difference"], result.checks)
    print(
        *[studies.QUICK_NOTE] * options.quick,
        f"verdict  {result.verdict}",
        f"report   {folder / 'report.html'}",
        sep="\n",
    )


def report(args: list[str]) -> None:
    """Draw a folder's report again, or compare several folders."""
    parser = _parser(
        "report", "DIR... [--run_dir DIR]", "Compare runs and sweeps; runs that differ in seed are one arm."
    )
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    parser.add_argument("--run_dir", type=Path, help="the folder for the comparison; by default a new one under runs/")
    options = parser.parse_args(args)
    comparison, page = compare(options.folders, options.run_dir)
    if comparison:
        _show(comparison)
    print(f"report  {page}")


def dashboard(args: list[str]) -> None:
    """Create a W&B workspace and print its address."""
    parser = _parser("dashboard", "[OPTIONS]", "Create a W&B workspace for a training project, or for one ablation.")
    parser.add_argument("--wandb_project", "--project", default="lightning-zoo", help="(default: lightning-zoo)")
    parser.add_argument("--wandb_group", "--group", help="an ablation's group, which is the name of its folder")
    parser.add_argument("--entity", help="the W&B user or team; by default the login's")
    options = parser.parse_args(args)
    print(create_dashboard(options.wandb_project, options.entity, options.wandb_group))


def _split(values: str) -> list[str]:
    """At the commas that are not within brackets."""
    return [value.strip() for value in re.split(r",(?![^\[{]*[\]}])", values)]


@contextmanager
def _continuable(folder: Path) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit) as stop:
        if getattr(stop, "code", 1):
            print(f"The same command with --run_dir {folder} continues the sweep.", file=sys.stderr)
        raise


def _show(comparison: Part) -> None:
    print_table(comparison.title, *comparison.table())
    for note in comparison.notes():
        print(note)
