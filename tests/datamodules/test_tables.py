"""The user's own table: its forms, its columns, its splits, and predictions from it."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import zoo
from datamodules import Digits, HousePrices, Table, TextFile, UserError
from datamodules.tables import read_table
from support import assert_same, save_text, summary


def houses(rows=60):
    rng = np.random.default_rng(0)
    area, town = rng.uniform(30, 200, rows).round(1), rng.choice(["Ely", "Rye", "Stow"], rows)
    age = np.where(np.arange(rows) % 7 == 3, np.nan, rng.integers(80, size=rows))
    price = (1000 * area + 20_000 * (town == "Rye")).round(2) + 0.5
    return pd.DataFrame({"Id": np.arange(rows) + 100, "Area": area, "Town": town, "Age": age, "Price": price})


def table(frame=None, **options):
    (houses() if frame is None else frame).to_csv("houses.csv", index=False)
    return Table("houses.csv", "price", **options)


def encoded(data):
    return [data.gatherer(split)(torch.arange(data.size(split)), None) for split in ("train", "val", "test")]


FORMS = {
    "semicolons and decimal commas": lambda frame: frame.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": lambda frame: frame.to_csv(index=False, decimal=","),
    "tabs": lambda frame: frame.to_csv(index=False, sep="\t"),
    "BOM and CRLF": lambda frame: "\ufeff" + frame.to_csv(index=False, lineterminator="\r\n"),
    "a title": lambda frame: "Sales of 2024,,,,\n\n" + frame.to_csv(index=False),
    "empty rows": lambda frame: frame.to_csv(index=False).replace("\n", "\n,,,,\n\n", 5),
    "headers": lambda frame: frame.rename(columns=lambda name: f" {name.upper()} ").to_csv(index=False),
    "letter case": lambda frame: frame.to_csv(index=False).replace("Rye", " RYE", 3),
    "full-width letters": lambda frame: frame.to_csv(index=False).replace("ye", "\uff59\uff45", 3),
    "pandas' index": lambda frame: frame.to_csv(),
    "thousands": lambda frame: frame.assign(Price=frame["Price"].map("${:,.2f}".format)).to_csv(index=False),
}
FORMS |= {gap: lambda frame, gap=gap: frame.to_csv(index=False, na_rep=gap) for gap in ("N/A", "null", "?", "-")}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_same_as_a_clean_one(form):
    Path("saved.csv").write_bytes(FORMS[form](houses()).encode())
    assert_same(encoded(Table("saved.csv", "Price")), encoded(table()))


def test_a_workbook_does_too():
    houses().to_excel("houses.xlsx", index=False, startrow=2)
    assert_same(encoded(Table("houses.xlsx", "Price")), encoded(table()))


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"])
def test_dates_are_days_however_they_are_spelt(spelling):
    days = pd.date_range("2024-01-01", periods=60, freq="5D")
    expected = encoded(table(houses().assign(Sold=days.strftime("%Y-%m-%d"))))
    assert expected[0][0].shape[1] == 6
    assert_same(encoded(table(houses().assign(Sold=days.strftime(spelling)))), expected)


def test_the_codec_is_fitted_on_the_training_rows_alone():
    data = table()
    rows, (x, y) = data.rows("train"), encoded(data)[0]
    assert data.codec.features == ["area", "age", "town=ely", "town=rye", "town=stow"]
    assert [column.mean for column in data.codec.columns] == pytest.approx([rows["area"].mean(), 0, rows["age"].mean()])
    assert x[rows["age"].isna().to_numpy().copy(), 1].abs().max() < 1e-6
    assert (y.mean(), y.std(correction=0)) == pytest.approx((0, 1), abs=1e-5)
    changed = houses()
    changed.loc[data.rows("val").index, ["Area", "Town", "Price"]] = [1e6, "Elsewhere", 1.0]
    assert table(changed).codec == data.codec


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        (lambda f: f.assign(Area=f["Area"].astype(object).mask(f.index == 9, "big")), "", "'big' in row 10"),
        (lambda f: f.assign(Price=f["Price"].astype(object).mask(f.index == 2, "ask")), "", "'ask' in row 3"),
        (lambda f: f.assign(Sold=[f"0{1 + i % 9}/0{1 + i % 4}/2024" for i in f.index]), "", "day or the month"),
        (lambda f: f.rename(columns={"Age": "AREA"}), "", "two columns named area"),
        (lambda f: f[["Id", "Price"]], "", "No column is left"),
        (lambda f: f[:0], "", "no rows"),
        (lambda f: f, "--data.target cost", "no column cost"),
        (lambda f: f, "--data.target null", "--data.target"),
        (lambda f: f, "--data.ignore [colour]", "no column colour"),
        (lambda f: f, "--data.group street", "no column street"),
        (lambda f: f.assign(Price=0), "--data.log_target true", "above 0"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused(zoo_command, change, flags, message):
    table(change(houses()))
    line = f"fit --model LinearRegression --data Table --data.path houses.csv --data.target price {flags}"
    assert message in zoo_command.refuses(line)


def test_a_row_of_totals_is_no_sample():
    frame = houses()
    total = pd.DataFrame([{"Id": "Total", "Area": frame["Area"].sum(), "Price": frame["Price"].sum()}])
    expected = encoded(table())
    assert_same(encoded(table(pd.concat([frame, total]))), expected)


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "?", "null"])
def test_rows_without_a_class_are_dropped(gap):
    frame = houses()
    frame.loc[:4, "Town"] = gap
    table(frame)
    data = Table("houses.csv", "town")
    assert (zoo.MLP.for_data(data).codec.classes, data.dropped) == (("Ely", "Rye", "Stow"), 5)


def test_the_model_decides_whether_the_target_is_a_number_or_a_class():
    frame = houses().assign(Price=np.arange(60) % 3 + 1)
    assert zoo.MLP.for_data(table(frame)).codec.classes == ("1", "2", "3")
    assert zoo.MLPRegressor.for_data(table(frame)).codec.target.mean == pytest.approx(2, abs=0.2)


def test_groups_stay_in_one_split_and_folds_hold_each_row_once():
    frame, seen = houses().assign(Street=[f"s{i // 4}" for i in range(60)]), []
    for fold in range(1, 4):
        data = table(frame, group="street", fold=f"{fold}/3")
        streets = [set(data.rows(split)["street"]) for split in ("train", "val", "test")]
        assert sum(map(len, streets)) == len(set.union(*streets)) == 15
        assert data.codec.columns[0].mean == pytest.approx(data.rows("train")["area"].mean())
        assert data.rows("test").equals(table(frame, group="street").rows("test"))
        seen += list(data.rows("val").index)
    assert sorted([*seen, *data.rows("test").index]) == list(range(60))


def test_images_and_text_have_folds_too():
    folds = [Digits(fold=f"{fold}/3") for fold in (1, 2, 3)]
    assert sum(data.size("val") for data in folds) == Digits(val_size=0).size("train")
    assert len({data.fingerprint("val") for data in folds}) == 3
    assert len({data.fingerprint("test") for data in [*folds, Digits()]}) == 1
    texts = [TextFile(save_text("text.txt", 100), fold=f"{fold}/2") for fold in (1, 2)]
    first, second = ({split: "".join(data.text(split)) for split in ("train", "val")} for data in texts)
    assert (first["train"], first["val"]) == (second["val"], second["train"])


def test_a_run_says_what_it_did_and_predicts_in_the_targets_units(zoo_command, visit, monkeypatch):
    monkeypatch.setattr("zoo.runs.prediction.ROWS_AT_ONCE", 1)
    table()
    flags = "--model LinearRegression --model.lr 0.1 --data Table --data.path houses.csv --data.target price"
    said = zoo_command(f"fit {flags} --run_dir run")
    for line in ("left out as row identifiers: id", "categories: town", "gaps filled with the mean: age"):
        assert line in said.out + said.err
    assert 0 < summary("run")["val/mae"] <= summary("run")["val/rmse"] < 500
    assert "Price" in visit("run/report.html").inner_text("body")
    Path("houses.csv").unlink()

    new = [{"AGE": None, "town": "rye", "Area": 100}, {"Area": "50", "Age": "n/a", "Town": "Elsewhere"}]
    model = zoo.load("run/checkpoints/best.ckpt")
    first, second = model.predict(new)
    assert first == pytest.approx(120_000, abs=500)
    assert 50_000 < second < 70_000
    frame = pd.DataFrame({"Town": ["Rye", "Elsewhere"], "Age": np.nan, "Area": [100, 50], "Id": ["=1+1", "007"]})
    frame.to_csv("new.csv", index=False, sep=";")
    assert model.predict(frame) == model.predict("new.csv") == [first, second]
    zoo_command("predict --ckpt_path run/checkpoints/best.ckpt --input new.csv --output out.csv")
    rows = list(csv.DictReader(Path("out.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["Id"], float(row["Price"])) for row in rows] == [
        ("'=1+1", pytest.approx(first)),
        ("007", pytest.approx(second)),
    ]
    with pytest.raises(UserError, match="area"):
        model.predict([{"Age": 1, "Town": "Ely"}])


def test_cross_validation_scores_each_fold_and_gives_their_mean(zoo_command, visit):
    table()
    flags = "--model LinearRegression --data Table --data.path houses.csv --data.target price --trainer.max_epochs 2"
    out = zoo_command(f"crossval --folds 3 {flags} --run_dir folds").out
    rows = list(csv.DictReader(Path("folds/results.csv").read_text().splitlines()))
    runs = [Path("folds", row["run"]) for row in rows]
    assert [summary(run)["data/val"] for run in runs] == [18] * 3
    assert len({zoo.load(run / "checkpoints/last.ckpt").codec.target.mean for run in runs}) == 3
    assert f"{np.mean([summary(run)['val/rmse'] for run in runs]):,.0f} ± " in out
    assert "3-fold" in visit("folds/report.html").inner_text("h1")
    assert "at least 2 folds" in zoo_command.refuses(f"crossval --folds 1 {flags}")


def test_data_with_a_validation_split_of_its_own_has_no_folds(zoo_command):
    table()
    flags = "--model MLPRegressor --data Table --data.path houses.csv --data.val_path houses.csv --data.target price"
    assert "fold" in zoo_command.refuses(f"crossval {flags}")


def test_house_prices_writes_the_competitions_submission(zoo_command, real_path):
    unsold = real_path("kaggle-house") / "kaggle_house_pred_test.csv"
    assert HousePrices().size("train") + HousePrices().size("val") == 1460
    zoo_command("fit --config house-prices --trainer.max_epochs 2 --run_dir run")
    zoo_command(f"predict --ckpt_path run/checkpoints/best.ckpt --input {unsold} --output submission.csv")
    submission = pd.read_csv("submission.csv")
    assert list(submission) == ["Id", "SalePrice"]
    assert submission["Id"].tolist() == list(range(1461, 2920))
    assert 140_000 < submission["SalePrice"].median() < 180_000


WIDE = [f"x{i}" for i in range(127)]  # pandas then parses 4,096 rows at a time


@pytest.mark.parametrize(("early", "late"), [("007", "A7"), ("True", "maybe"), ("True", "7"), ("1.50", "A7")])
def test_a_column_that_changes_its_kind_far_down_keeps_every_cell_as_written(tmp_path, early, late):
    codes = [early] * 8192 + [late] * 2
    rows = [["code", *WIDE], *([code, *"1" * len(WIDE)] for code in codes)]
    (tmp_path / "t.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    assert read_table(tmp_path / "t.csv", [])["code"].tolist() == codes


@pytest.mark.parametrize("place", [4095, 4096, 4097])
def test_a_row_that_is_too_long_is_refused_wherever_it_is(tmp_path, place):
    rows = [["y", *WIDE], *(["1"] * (len(WIDE) + 1 + (row == place)) for row in range(4200))]
    (tmp_path / "t.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    with pytest.raises(UserError, match=f"line {place + 2}"):
        read_table(tmp_path / "t.csv", [])
