"""The benchmarks' entries as a table."""

from records.store import Entry

COLUMNS = ("Benchmark", "Contender", "Result", "Ours against it", "Share of the limit", "Peak memory")


def row(*cells: object) -> str:
    """One line of a Markdown table."""
    return f"| {' | '.join(map(str, cells))} |"


def header(*names: str) -> str:
    """The first two."""
    return f"{row(*names)}\n{'|---' * len(names)}|"


HEADER = header(*COLUMNS)


def table_rows(entry: Entry) -> list[str]:
    """A row for each contender."""
    rows = []
    for line in entry["lines"]:
        share = f"{line['flops'] / entry['limit']:.0%} of {entry['limit'] / 1e9:,.0f}" if line["flops"] else ""
        memory = f"{line['peak'] / 1e6:,.0f} MB" if line["peak"] else ""
        rows.append(row(entry["name"], line["who"], line["result"], line["ratio"], share, memory))
    return rows
