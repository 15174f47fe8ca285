"""What must hold for one model of every task, through the command line."""

import csv
import io
import json
import shutil
import socket
from pathlib import Path

import pytest
import safetensors.torch
import torch

import zoo
from every_task import BY_GRADIENTS, CASES, flags, save_inputs, save_training_files
from support import assert_same, save_text, succeed, summary, weights

every_task = pytest.mark.parametrize("task", CASES)
BEST = "--ckpt_path run/checkpoints/best.ckpt"
CLASSIFIERS = ("images", "go", "rows", "sentences", "tagging", "nodes")


@pytest.fixture(autouse=True)
def files(own_folder, monkeypatch):
    save_training_files()
    monkeypatch.setattr("zoo.reports.run.write_report", lambda run: {})  # each task's own tests look at its page


@every_task
def test_a_run_stopped_in_mid_epoch_resumes_exactly(zoo_command, task):
    fit = f"fit {flags(task)} --trainer.max_epochs {1 if task == 'pca' else 4 if task == 'nodes' else 2}"
    zoo_command(f"{fit} --run_dir whole")
    step = summary("whole")["train/updates"] // 2 + 1 - (task in ("pca", "nodes"))
    stop = f"--trainer.callbacks user_code.SignalAt --trainer.callbacks.step {step}"
    assert zoo_command.attempt(f"{fit} {stop} --run_dir broken").code == 143
    assert summary("broken")["train/updates"] < summary("whole")["train/updates"]
    zoo_command("fit --ckpt_path broken/checkpoints/last.ckpt")
    assert_same(weights("broken"), weights("whole"))
    assert summary("broken")["val/loss"] == summary("whole")["val/loss"]


def test_two_processes_give_every_task_the_test_score_of_one(zoo_command):
    save_text("text.txt", 1000)  # so that each process has a part of its test split
    for task in CASES:
        zoo_command(f"fit {flags(task)} --trainer.max_steps 3 --run_dir {task}")
        zoo_command(f"test --ckpt_path {task}/checkpoints/best.ckpt --trainer.accelerator cpu")
    test = "test --ckpt_path {0}/checkpoints/best.ckpt --trainer.accelerator cpu --trainer.devices 2 --run_dir {0}2"
    Path("each.py").write_text(
        "import zoo.reports.run\nfrom zoo.cli.main import main\nzoo.reports.run.write_report = lambda run: {}\n"
        f"for task in {list(CASES)}:\n    assert main({test!r}.format(task).split()) == 0\n"
    )
    succeed("-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2 each.py")
    for task in CASES:
        one, two = ({k: v for k, v in summary(run).items() if k.startswith("test/")} for run in (task, f"{task}2"))
        assert one["test/samples"] > 1
        assert two == {k: v if isinstance(v, str) else pytest.approx(v, rel=1e-5) for k, v in one.items()}, task


@pytest.mark.parametrize("task", BY_GRADIENTS)
def test_the_ablations_apply(zoo_command, task):
    ablations = {"WarmupAblation": {"steps": 2}} | ({} if task == "nodes" else {"BatchSizeAblation": {"batch_size": 4}})
    if task in ("images", "go", "rows", "regression"):
        ablations["BatchNormAblation"] = {"mode": "after"}
    callbacks = json.dumps([{"class_path": name, "init_args": options} for name, options in ablations.items()])
    zoo_command(f"fit {flags(task)} --trainer.max_steps 3 --trainer.callbacks '{callbacks}' --run_dir run")
    prefixes = {getattr(zoo.callbacks, name).prefix for name in ablations}
    assert {key.partition("/")[0] for key in summary("run")} >= prefixes
    before = summary("run")["val/loss"]
    assert f"{before:.4f}" in zoo_command(f"validate {BEST} --trainer.accelerator cpu").out


@every_task
def test_a_checkpoint_predicts_exports_and_starts_a_run(zoo_command, monkeypatch, task):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("nothing may leave the machine"))
    zoo_command(f"fit {flags(task)} --trainer.max_epochs 1 --run_dir run")
    still = "--model.lr 0" * (task != "pca")
    zoo_command(f"fit --init_from run/checkpoints/best.ckpt {CASES[task].data} {still} --trainer.max_epochs 1")
    first, second = zoo.load("run/checkpoints/best.ckpt"), zoo.load(next(Path("runs").rglob("best.ckpt")))
    torch.testing.assert_close(list(second.parameters()), list(first.parameters()))

    for path in Path().iterdir():
        if path.name != "run":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    save_inputs()
    predict = f"predict {BEST} --input {CASES[task].input}"
    rows = list(csv.DictReader(io.StringIO(zoo_command(predict).out)))
    assert rows
    if task in CLASSIFIERS:
        detailed = list(csv.DictReader(io.StringIO(zoo_command(f"{predict} --probabilities true").out)))
        assert [{name: row[name] for name in rows[0]} for row in detailed] == rows
        assert sum(float(detailed[0][f"P({name})"]) for name in first.classes) == pytest.approx(1, abs=1e-3)
    else:
        assert "classifiers" in zoo_command.refuses(f"{predict} --probabilities true")

    zoo_command(f"export {BEST} --output model.safetensors")
    about = json.loads(Path("model.safetensors.json").read_text())
    fresh = type(first)(**about["model"]["init_args"])
    safetensors.torch.load_model(fresh, "model.safetensors")
    assert_same(fresh.state_dict(), first.state_dict())
    assert about["codec"] == json.loads(json.dumps(first.codec.to_dict()))


@every_task
def test_summary_counts_every_parameter_and_writes_nothing(zoo_command, task):
    before, lines = set(Path().iterdir()), zoo_command(f"summary {flags(task)}").out.splitlines()
    parameters, flops = next(line for line in lines if "in all" in line).replace(",", "").split()[-2:]
    assert set(Path().iterdir()) == before
    zoo_command(f"fit {flags(task)} --trainer.max_steps 1 --run_dir run")
    assert int(parameters) == summary("run")["model/parameters"]
    assert int(flops) > 0 or task == "pca"
