"""What a model of text writes, and where it looks."""

from typing import Any

from zoo.reports.page import Section


def samples(found: list[list[str]], split: str) -> Section:
    """Held-out text as a language model continues it."""
    header = ("Prefix", "Greedy", "Sampled at temperature 0.8")
    return Section(f"Generated text ({split})", header=header, rows=found)


def translations(found: list[list[str]], split: str) -> Section:
    """A few translations beside their references."""
    return Section(f"Translations ({split})", header=("Source", "Reference", "Translation"), rows=found)


def filled(found: list[list[str]], split: str) -> Section:
    """Held-out text as BERT reads it, as it restores it, and as it was."""
    return Section(f"Filled-in text ({split})", header=("Input", "Filled in", "Original"), rows=found)


def heat_maps(found: list[dict[str, Any]], split: str) -> Section:
    """Attention weights as tables, whose labels the browser sets in any script."""
    note = "Each row is a token, and the colour shows what the last attention layer read for it, averaged over heads."
    return Section(f"Attention ({split})", [note], heat_maps=found)
