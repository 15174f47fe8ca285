"""The files that show the stored figures."""

import re
from pathlib import Path

from records import scores, speed, store
from records.plans import Plan, plans
from zoo.recipes import recipes

PAGE = store.ROOT / "docs" / "results.md"


def _filled(page: str, part: str, text: str) -> str:
    """The page with other text between `<!-- part -->` and `<!-- end -->`."""
    before, rest = page.split(start := f"<!-- {part} -->")
    return f"{before}{start}\n\n{text}\n\n{rest[rest.index('<!-- end -->') :]}"


def written() -> dict[Path, str]:
    """What the results page and each recipe should hold."""
    texts, rows, planned, entries = {}, [scores.HEADER], plans(), store.load("recipes")
    for name, path in recipes().items():
        plan, own = planned.get(name, Plan()), [entry for entry in entries if entry["name"] == name]
        rows += scores.table_rows(name, plan, own)
        title, rest = path.read_text("utf-8").split("\n", 1)
        rest = re.sub(r"\A# (Measured|Not run): .*\n", "", rest)  # a new recipe has no such line yet
        texts[path] = "\n".join([title, scores.opening(plan, own), rest])
    page = _filled(PAGE.read_text("utf-8"), "recipes", "\n".join(rows))
    return texts | {PAGE: _filled(page, "benchmarks", speed.tables(store.load("benchmarks")))}
