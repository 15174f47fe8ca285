import pytest

from datamodules import Digits
from support import QUICK, summary
from zoo.reports.classification import confusion


def test_the_page_shows_everything_in_a_browser(trained, visit):
    page = visit(trained / "report.html")
    assert page.title() == "MLP on Digits"
    assert f"{summary(trained)['val/accuracy']:.2%}" in page.inner_text(".cards")
    assert page.locator("h2").all_inner_texts() == [
        "Curves",
        "Confusion matrix and per-class recall (validation)",
        "Worst mistakes (validation)",
        "Summary",
        "Configuration",
    ]
    assert page.locator("figure img").count() == round(180 * (1 - summary(trained)["val/accuracy"]))
    assert "lr: 0.01" in page.inner_text("pre")


def test_class_names_stay_text(zoo_command, visit, monkeypatch):
    monkeypatch.setattr(Digits, "classes", tuple(f'"><b id="x">$\\frac{i}$' for i in range(10)))
    zoo_command(f"fit {QUICK} --trainer.max_steps 2 --run_dir run")
    page = visit("run/report.html")
    assert page.locator("#x").count() == 0
    assert 'true: "><b id="x">$\\frac' in page.locator("figcaption").first.inner_text()


def test_many_classes_and_empty_ones_still_draw():
    counts = [[int(i == j and i > 0) for j in range(200)] for i in range(200)]
    (png,) = confusion({"classes": [str(i) for i in range(200)], "counts": counts}, "test").figures.values()
    assert png.startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("model", "title", "count"),
    [("ViT --model.depth 1", "Attention maps", 16), ("SpatialTransformerNet --model.transformers 2", "Spatial", 24)],
)
def test_an_architecture_shows_what_it_sees(zoo_command, visit, model, title, count):
    zoo_command(f"fit --model {model} --data Digits --trainer.max_steps 2 --run_dir run")
    sections = visit("run/report.html").locator("section")
    assert sections.filter(has=sections.page.get_by_role("heading", name=title)).locator("img").count() == count
    assert sections.filter(has_text="First-layer filters").locator("img").count() == 1
