"""The stored figures, and the pages that are written from them."""

import shutil

import pytest

from records import pages, runs, scores, store
from records.plans import Plan, plans
from zoo.recipes import recipes


def test_the_pages_show_what_is_stored():
    stale = [path.name for path, text in pages.written().items() if text != path.read_text("utf-8")]
    assert not stale, "Run scripts/results."


def test_every_plan_and_entry_is_a_recipes():
    assert {*plans(), *(entry["name"] for entry in store.load("recipes"))} <= set(recipes())


def test_several_seeds_give_their_mean_and_spread():
    machine = {"hardware/device": "Abacus", "hardware/threads": 2}
    made = [machine | {"seed": i, "test/accuracy": 0.9 + i / 100, "train/seconds": 20 + i} for i in range(3)]
    assert scores.table_rows("x", Plan("95%"), [{"gpu": False, "runs": made}]) == [
        "| `fit --config x` | 91.00% ± 1.00 test accuracy | 95% | 0 to 2 | 21 s | 2 cores of an Abacus |"
    ]


def test_measuring_a_recipe_replaces_its_entry_alone(monkeypatch, tmp_path):
    before = store.load("recipes")
    monkeypatch.setattr(store, "FOLDER", shutil.copytree(store.FOLDER, tmp_path / "measured"))
    monkeypatch.setattr(runs, "SEEDS", 1)
    runs.measure("digits")
    (new,) = [entry for entry in store.load("recipes") if entry not in before]
    assert (new["name"], len(new["runs"])) == ("digits", 1)
    assert new["runs"][0]["test/accuracy"] == pytest.approx(0.99, abs=0.02)
    assert [each for each in before if each["name"] != "digits"] == [
        each for each in store.load("recipes") if each["name"] != "digits"
    ]
