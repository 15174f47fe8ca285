"""Tables in Markdown."""


def row(*cells: object) -> str:
    """One line."""
    return f"| {' | '.join(map(str, cells))} |"


def header(*names: str) -> str:
    """The first two."""
    return f"{row(*names)}\n{'|---' * len(names)}|"
