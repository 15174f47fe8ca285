"""The benchmarks' entries as tables."""

from records.markdown import header, row
from records.store import Entry

HEADER = header("Benchmark", "Contender", "Result", "Ours against it", "Share of the limit", "Peak memory")


def table_rows(entry: Entry) -> list[str]:
    """A row for each contender."""
    rows = []
    for line in entry["lines"]:
        share = f"{line['flops'] / entry['limit']:.0%} of {entry['limit'] / 1e9:,.0f}" if line["flops"] else ""
        memory = f"{line['peak'] / 1e6:,.0f} MB" if line["peak"] else ""
        rows.append(row(entry["name"], line["who"], line["result"], line["ratio"], share, memory))
    return rows


def tables(entries: list[Entry]) -> str:
    """One for each machine and number of rounds, under a line that names them."""
    found: dict[str, list[str]] = {}
    for entry in sorted(entries, key=lambda entry: (entry["gpu"], -entry["rounds"])):
        rounds = f"the median of {entry['rounds']} rounds" if entry["rounds"] > 1 else "one round"
        title = f"**{entry['device']}, {entry['threads']} threads, torch {entry['torch']}, {rounds}**"
        found.setdefault(title, []).extend(table_rows(entry))
    return "\n\n".join("\n".join([title, "", HEADER, *rows]) for title, rows in found.items())
