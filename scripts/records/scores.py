"""The recipes' entries as a table, and as the line with which each recipe opens."""

from statistics import fmean, median, stdev

from records.markdown import header, row
from records.plans import Plan
from records.store import Entry

# Each score's name in words, its factor, its decimals and its sign.
SCORES = {
    "test/accuracy": ("test accuracy", 100, 2, "%"),
    "val/accuracy": ("validation accuracy", 100, 2, "%"),
    "test/perplexity": ("test perplexity", 1, 2, ""),
    "test/bleu_tokenised": ("tokenised BLEU", 1, 1, ""),
    "test/bleu": ("sacreBLEU", 1, 1, ""),
    "val/log_rmse": ("log-RMSE", 1, 3, ""),
}
HEADER = header("Command: `zoo ...`", "Score", "Compare with", "Seeds", "Time", "Hardware")


def _scores(runs: list[Entry]) -> str:
    """Each score's mean, and with several runs its standard deviation."""
    parts = []
    for key, (words, factor, decimals, sign) in SCORES.items():
        if values := [factor * run[key] for run in runs if key in run]:
            spread = f" ± {stdev(values):.{decimals}f}" if values[1:] else ""
            parts.append(f"{fmean(values):.{decimals}f}{sign}{spread} {words}")
    return ", ".join(parts)


def _seeds(runs: list[Entry], plan: Plan) -> str:
    return f"0, {len(runs)} folds" if plan.folds else f"0 to {runs[-1]['seed']}" if runs[1:] else "0"


def _time(runs: list[Entry]) -> str:
    seconds = median(run["train/seconds"] for run in runs)
    return f"{seconds:,.{int(seconds < 10)}f} s"


def _hardware(entry: Entry) -> str:
    device, threads = (entry["runs"][0][f"hardware/{key}"] for key in ("device", "threads"))
    return device if entry["gpu"] else f"{threads} core{'s' * (threads > 1)} of an {device}"


def table_rows(name: str, plan: Plan, entries: list[Entry]) -> list[str]:
    """A row for each kind of device that a recipe has run on."""
    command = f"`{plan.command(name)}`"
    return [
        row(command, _scores(runs), plan.published, _seeds(runs, plan), _time(runs), _hardware(entry))
        for entry in entries
        for runs in [entry["runs"]]
    ] or [row(command, f"not run: it needs {plan.needs}", plan.published, "", "", "")]


def opening(plan: Plan, entries: list[Entry]) -> str:
    """A recipe's second line."""
    if not entries:
        return f"# Not run: it needs {plan.needs}."
    runs = entries[0]["runs"]
    over = f" over {len(runs)} {'folds' if plan.folds else 'seeds'}, each" if runs[1:] else ""
    return f"# Measured: {_scores(runs)}{over} in {_time(runs)} on {_hardware(entries[0])}."
