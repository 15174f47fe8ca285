import csv
import shutil
import signal
import time
from pathlib import Path

import pytest
import torch
from scipy import stats

import zoo
from datamodules import Digits
from support import assert_same, finish, spawn, succeed, summary, wandb_runs, weights
from user_code import Plain, PlainData
from zoo.experiments import jobs
from zoo.reports.statistics import Estimate
from zoo.runs.folder import Run

TINY = "--model MLP --model.hidden [16] --data Digits --data.train_size 200 --trainer.accelerator cpu"


def results(folder):
    return list(csv.DictReader(Path(folder, "results.csv").read_text().splitlines()))


def test_intervals_are_students():
    first, second = [0.91, 0.93, 0.95, 0.90], [0.90, 0.91, 0.945, 0.88]
    paired = Estimate.paired(dict(enumerate([*first, 0.1])), dict(enumerate(second)))
    assert (paired.mean - paired.margin, paired.mean + paired.margin) == pytest.approx(
        stats.ttest_rel(first, second).confidence_interval()
    )
    assert (paired.sign, paired.text(percent=True, signed=True)) == (1, "+1.38 ± 1.19")
    assert Estimate.of([0.5]).sign == Estimate.of([0.01, 0.01], resolution=0.02).sign == 0


def test_an_ablation_from_its_command_to_its_page(zoo_command, visit):
    table = zoo_command(
        f"ablate batch-size --values 10,full,11 --seeds 3 --budget 3ep {TINY} --model.lr 0.01 --run_dir sweep"
    ).out
    rows = results("sweep")
    assert list(rows[0])[:2] == ["value", "seed"]
    assert [(row["value"], row["seed"], row["train/updates"]) for row in rows] == [
        (value, seed, updates) for value, updates in (("10", "60"), ("full", "3"), ("11", "57")) for seed in "012"
    ]
    assert all(float(row["val/accuracy"]) == summary(f"sweep/{row['run']}")["val/accuracy"] for row in rows)
    assert not any(key.startswith("test/") for key in rows[0])
    mean = sum(float(row["val/accuracy"]) for row in rows[:3]) / 3
    page = visit("sweep/report.html")
    for text in (table, page.inner_text("table")):
        lines = {line.split()[0]: line for line in text.splitlines() if "±" in line}
        assert f"{100 * mean:.2f} ±" in lines["10"]
        assert "worse" in lines["full"]
        assert "no clear difference" in lines["11"]
    assert page.locator("img.figure").count() == 3


def test_arms_share_initial_weights_and_data_order_per_seed():
    options = {
        "model": zoo.LeNet,
        "data": Digits,
        "data.train_size": 64,
        "model.optimizer": "sgd",
        "ablation.every_n_epochs": 9,
    }
    zoo.ablate(
        "batchnorm",
        ["keep", "none", "after"],
        seeds=2,
        budget="1ep",
        options=options,
        set={"model.lr": [0, 0.1]},
        run_dir="s",
    )
    assert_same(weights("s/keep-lr=0.1-seed1"), weights("s/none-lr=0.1-seed1"))
    heads = [
        weights(f"s/{name}")["net.head.weight"] for name in ("keep-lr=0-seed0", "after-lr=0-seed0", "keep-lr=0-seed1")
    ]
    assert heads[0].equal(heads[1])
    assert not heads[0].equal(heads[2])
    assert [(row["value"], row["model.lr"]) for row in results("s")[::2]] == [
        (mode, lr) for lr in ("0", "0.1") for mode in ("keep", "none", "after")
    ]
    assert "changes nothing" in Path("s/report.html").read_text()


def test_set_alone_is_an_axis_and_a_diverged_arm_is_a_result(zoo_command):
    table = zoo_command(
        f"ablate --set model.lr=0.1,1e12 --seeds 2 --budget 2ep {TINY} --model.optimizer sgd --run_dir sweep"
    ).out
    assert [(row["value"], row["status"]) for row in results("sweep")] == [("0.1", "finished")] * 2 + [
        ("1e12", "diverged")
    ] * 2
    assert "diverged (2 of 2)" in table
    assert "diverged (2 of 2)" in Path("sweep/report.html").read_text()


def test_equal_updates_come_with_equally_many_validations(zoo_command):
    zoo_command(
        f"ablate batch-size --values 4,full --seeds 1 --budget 20updates --ablation.scaling sqrt {TINY} --run_dir sweep"
    )
    for row in results("sweep"):
        run = Run(Path("sweep", row["run"]))
        assert [each["step"] for each in run.curves if "val/loss" in each] == list(range(2, 21, 2))
        assert run.config["trainer"]["callbacks"][0]["init_args"]["scaling"] == "sqrt"


def test_equal_seconds_run_the_schedule_to_its_end(zoo_command):
    zoo_command(f"ablate warmup --values 0,10% --seeds 1 --budget 0.5s {TINY} --run_dir sweep")
    for row in results("sweep"):
        curves = Run(Path("sweep", row["run"])).curves
        assert (row["status"], float(row["train/seconds"]) >= 0.5) == ("finished", True)
        assert max(each["step"] for each in curves if "val/loss" in each) == int(row["train/updates"])


def test_a_users_own_module_from_python():
    options = {"model": Plain, "data": PlainData, "trainer.accelerator": "cpu"}
    comparison = zoo.ablate("batch-size", [10, "full"], seeds=2, budget="4ep", options=options)
    assert (comparison.metric, comparison.verdict(comparison["full"])) == ("val/loss", "worse")


STOPPED = f"ablate --set model.hidden=[8],[8,8] --seeds 2 --budget 2ep {TINY}"


def test_an_interrupted_sweep_continues_where_it_stopped(zoo_command):
    zoo_command(f"{STOPPED} --run_dir whole")
    line = f"{STOPPED} --trainer.callbacks user_code.SignalAt --trainer.callbacks.step 9 --run_dir broken"
    stops = [zoo_command.attempt(line) for _ in range(4)]  # each run is stopped once
    assert [stop.code for stop in stops] == [143] * 4
    assert "--run_dir broken continues the sweep" in stops[0].err
    assert "1 run(s) have not finished" in zoo_command("report broken").out
    finished = Path("broken/8-seed0/checkpoints/last.ckpt").stat().st_mtime_ns
    zoo_command(line)
    assert Path("broken/8-seed0/checkpoints/last.ckpt").stat().st_mtime_ns == finished
    for row in results("whole"):
        assert_same(weights(f"broken/{row['run']}"), weights(f"whole/{row['run']}"))
    assert "another model.lr" in zoo_command.refuses(f"{STOPPED} --model.lr 0.5 --run_dir whole")
    assert zoo_command(f"{STOPPED} --seeds 3 --run_dir whole").err.count("Training MLP") == 2


def test_a_signal_in_a_runs_last_update_stops_the_sweep_too(zoo_command):
    stop = "--trainer.callbacks user_code.SignalAt --trainer.callbacks.step 13"
    assert zoo_command.attempt(f"{STOPPED} {stop} --run_dir sweep").code == 143
    assert [summary(path.parent)["status"] for path in Path("sweep").glob("*/summary.json")] == ["finished"]


def test_a_folder_of_the_users_is_never_taken_for_an_unfinished_run(zoo_command):
    Path("sweep/8-seed0").mkdir(parents=True)
    assert "is in the way" in zoo_command.refuses(f"{STOPPED} --run_dir sweep")


def test_side_by_side_gives_the_same_runs_also_after_sigterm(zoo_command):
    line = f"ablate --set model.lr=0.01,0.02 --seeds 2 --budget 5ep {TINY} --data.batch_size 2"
    sweep = spawn(f"-m zoo {line} --jobs 2 --run_dir two")
    while sweep.poll() is None and len(list(Path().glob("two/*/checkpoints/last.ckpt"))) < 2:
        time.sleep(0.02)
    sweep.send_signal(signal.SIGTERM)
    assert finish(sweep).code == 143
    assert "stopped" in {summary(path.parent)["status"] for path in Path("two").glob("*/summary.json")}
    zoo_command(f"{line} --jobs 2 --run_dir two")
    zoo_command(f"{line} --run_dir one")
    for row in results("one"):
        assert_same(weights(f"two/{row['run']}"), weights(f"one/{row['run']}"))


def test_workers_get_a_gpu_each(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    assert [jobs.gpu_of(worker)["CUDA_VISIBLE_DEVICES"] for worker in range(3)] == ["3", "5", "3"]


def test_an_arm_of_two_processes():
    succeed(f"-m zoo ablate batch-size --values 50 --seeds 1 --budget 1ep {TINY} --trainer.devices 2 --run_dir sweep")
    assert [(row["hardware/processes"], row["train/updates"]) for row in results("sweep")] == [("2", "4")]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("batchsize --values 1,2", "Did you mean batch-size?"),
        ("batch-size", "--values"),
        ("", "nothing to compare"),
        ("batch-size --values 8,lots", "'lots'"),
        ("batch-size --values 8,8", "each of them once"),
        ("batchnorm --values keep,afterr", "Did you mean after?"),
        ("--set model.lrr=1,2", "model.lrr"),
        ("--set model.lr", "--set takes"),
        ("warmup --values 0,5 --budget 5", "A budget is"),
        ("warmup --values 0,5 --seeds 0", "at least 1 seed"),
    ],
)
def test_a_mistake_is_refused_before_any_arm_trains(zoo_command, line, words):
    assert words in zoo_command.refuses(f"ablate {line} {TINY}")
    assert not Path("runs").exists()


def test_report_groups_any_runs_by_what_differs(zoo_command, trained, visit):
    for lr, seed in [(0.05, 0), (0.05, 1), (1e-5, 0), (1e-5, 1)]:
        zoo_command(
            f"fit {TINY} --trainer.max_epochs 4 --model.lr {lr} --seed_everything {seed} --run_dir all/{lr}-{seed}"
        )
    assert "worse" in zoo_command("report all --run_dir both").out
    assert [(row["value"], row["seed"]) for row in results("both")] == [
        (f"model.lr={lr}", seed) for lr in (0.05, 1e-5) for seed in "01"
    ]
    assert visit("both/report.html").locator("tr").count() == 3
    assert "already holds" in zoo_command.refuses("report all --run_dir all/0.05-0")
    assert "not a run folder" in zoo_command.refuses("report absent")
    shutil.copytree(trained, "copy")
    assert "too few shared seeds" in zoo_command(f"report {trained} copy").out
    Path("copy/report.html").unlink()
    zoo_command("report copy")
    assert Path("copy/report.html").exists()


def test_wandb_gets_a_run_per_arm_and_seed_and_a_summary(zoo_command):
    zoo_command(f"ablate warmup --values 0,5 --seeds 2 --budget 1ep {TINY} --wandb offline --run_dir sweep")
    runs = wandb_runs("sweep")
    assert (len({run["id"] for run in runs}), {run["group"] for run in runs}) == (5, {"sweep"})
    arms = {(run["config"]["arm"], run["config"]["seed_everything"]) for run in runs if "arm" in run["config"]}
    assert arms == {(arm, seed) for arm in "05" for seed in (0, 1)}
    logged = {key for run in wandb_runs("sweep/wandb") for row in run["history"] for key in row}
    assert {"comparison/_type", "results/_type", "figures/scores/_type", "figures/curves/_type"} <= logged
    assert all(any("warmup/lr" in row for row in run["history"]) for run in runs if "arm" in run["config"])
