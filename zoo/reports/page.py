"""What every page is made of: figures, tables and pictures in titled sections."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from datamodules.storage import write_text

COLOURS = ["#2563eb", "#ea580c", "#059669", "#9333ea", "#dc2626", "#0891b2", "#a16207", "#db2777", "#475569", "#65a30d"]
STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "font.size": 9,
    "grid.color": "#e5e7eb",
    "legend.frameon": False,
    "text.parse_math": False,  # a class named "$5 or $10" is text
}
WIDTH = 10.0  # inches


@dataclass
class Section:
    """A heading and whatever stands under it."""

    title: str
    notes: list[str] = field(default_factory=list)
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    figures: dict[str, bytes] = field(default_factory=dict)  # PNGs by name
    pictures: list[dict[str, Any]] = field(default_factory=list)  # each a base64 `png` with its `caption` lines
    heat_maps: list[dict[str, Any]] = field(default_factory=list)  # each `weights` with its `rows` and `columns`
    code: str = ""

    @contextmanager
    def figure(self, name: str, columns: int = 1, rows: int = 1, height: float = 3.0, **grid: Any) -> Iterator[Any]:
        """Yield a flat array of axes to draw on, then keep the figure."""
        with matplotlib.rc_context(STYLE):
            figure = Figure((WIDTH, height * rows), dpi=130, layout="tight")
            yield figure.subplots(rows, columns, squeeze=False, **grid).ravel()
            png = io.BytesIO()
            FigureCanvasAgg(figure).print_png(png, pil_kwargs={"compress_level": 3})  # `savefig` would draw it twice
        self.figures[name] = png.getvalue()


def number(value: Any) -> str:
    """A summary's value for reading."""
    if isinstance(value, float) and abs(value) < 1000:
        return f"{value:.4g}"
    return f"{value:,.0f}" if type(value) in (int, float) else "" if value is None else str(value)


def write_page(path: Path, title: str, lead: str, cards: dict[str, str], sections: list[Section]) -> dict[str, bytes]:
    """Write a page that needs no other file, and return its figures by name."""
    write_text(path, _template().render(title=title, lead=lead, cards=cards, sections=sections))
    return {name: png for section in sections for name, png in section.figures.items()}


@cache
def _template() -> Template:
    environment = Environment(loader=PackageLoader("zoo.reports"), autoescape=True, undefined=StrictUndefined)
    environment.filters["base64"] = lambda png: base64.b64encode(png).decode()
    return environment.get_template("page.html")
