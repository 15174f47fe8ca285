import csv
import fcntl
import json
import os
import re
import shutil
import struct
import termios
from contextlib import suppress
from pathlib import Path

import pytest
import torch
import yaml
from PIL import Image

import zoo
from datamodules import Digits
from support import QUICK, finish, spawn, succeed, summary
from zoo.runs.folder import Run

BEST = "--ckpt_path run/checkpoints/best.ckpt"


@pytest.fixture
def run(trained):
    return Path(shutil.copytree(trained, "run"))


def test_the_readmes_first_command_in_a_terminal(zoo_command):
    screen, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 120, 0, 0))
    process = spawn("-m zoo fit --config digits", stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as stream:
        while chunk := stream.read(4096):
            shown += chunk
    outcome = finish(process)
    (folder,) = Path("runs").iterdir()
    assert outcome.code == 0
    assert re.search(rb"Training: +\d+%", shown)
    assert re.search(r"val/accuracy +(0\.9|1\.0)", outcome.out)
    assert outcome.out.split()[-1] == str(folder / "report.html")
    zoo_command(f"test --ckpt_path {folder}/checkpoints/best.ckpt")
    assert summary(folder)["test/accuracy"] >= 0.98


def test_help_imports_no_library():
    outcome = succeed("-X importtime -m zoo --help")
    assert "zoo fit --config digits" in outcome.out
    assert not re.search("torch|lightning|numpy", outcome.err)


def test_a_log_file_gets_plain_lines_and_fit_leaves_the_test_split_alone(zoo_command, monkeypatch):
    parts, read = [], Digits.read
    monkeypatch.setattr(Digits, "read", lambda self, part: parts.append(part) or read(self, part))
    outcome = zoo_command(f"fit {QUICK}")
    assert re.search(r"^epoch 3/3 .*val/accuracy 0\.\d+", outcome.err, re.MULTILINE)
    assert not re.search("[\r\x1b]", outcome.out + outcome.err)
    assert parts == ["train"]


def test_the_run_folder(trained):
    files = {str(path.relative_to(trained)) for path in trained.rglob("*.*")}
    assert files == {
        "config.yaml",
        "metrics.csv",
        "summary.json",
        "report.html",
        "findings/val.json",
        "checkpoints/best.ckpt",
        "checkpoints/last.ckpt",
    }
    result, curves = summary(trained), Run(trained).curves
    assert result["val/accuracy"] == max(row.get("val/accuracy", 0) for row in curves)
    assert result["model/parameters"] == 64 * 32 + 32 + 32 * 10 + 10
    assert result["train/samples_per_second"] > 3 * 1257 / result["train/seconds"]
    assert torch.load(trained / "checkpoints/best.ckpt", weights_only=True)["zoo"]["format"] == 1


def test_a_folder_that_holds_a_run_is_never_overwritten(zoo_command, run, trained):
    assert "already holds a run" in zoo_command.refuses(f"fit {QUICK} --run_dir run")
    assert "already holds a run" in zoo_command.refuses(
        f"test --ckpt_path {trained}/checkpoints/best.ckpt --run_dir run"
    )
    assert summary(run) == summary(trained)


def test_validate_reproduces_the_summary_and_test_adds_to_it(zoo_command, run, trained):
    zoo_command(f"validate {BEST}")
    assert "test/accuracy" in zoo_command(f"test {BEST} --data.batch_size 7").out
    assert summary(trained).items() <= summary(run).items()
    assert summary(run)["test/samples"] == 360


@pytest.mark.parametrize(
    "other",
    [
        f"validate {BEST} --data.val_size 500",
        f"test {BEST} --data.image_size 16",
        f"test {BEST} --trainer.limit_test_batches 1",
        "validate --ckpt_path run/checkpoints/last.ckpt",
        "test --ckpt_path run/checkpoints/last.ckpt",
    ],
)
def test_scores_on_other_data_or_weights_never_replace_the_runs_own(zoo_command, run, other):
    zoo_command(f"test {BEST}")
    before = summary(run)
    zoo_command(other)
    assert before.items() < summary(run).items()
    assert any(re.fullmatch(r"(last|Digits-\w+)/(val|test)/accuracy", key) for key in summary(run))


def test_scores_can_go_to_another_folder(zoo_command, run, trained):
    zoo_command(f"test {BEST} --run_dir scores")
    zoo_command(f"validate {BEST} --run_dir scores")
    assert {"test/accuracy", "val/accuracy"} <= summary("scores").keys()
    assert summary(run) == summary(trained)


def test_data_with_other_classes_is_refused(zoo_command, run, monkeypatch):
    monkeypatch.setattr(Digits, "classes", tuple("abcdefghij"))
    assert "are not the data's" in zoo_command.refuses(f"test {BEST}")


def test_without_validation_the_last_weights_are_the_best(zoo_command):
    zoo_command(f"fit {QUICK} --data.val_size 0 --run_dir run")
    assert "no validate data" in zoo_command.refuses(f"validate {BEST}")
    zoo_command(f"test {BEST}")
    assert summary("run")["test/accuracy"] > 0.9


def test_predict_reads_a_folder_in_order_and_writes_text_as_text(zoo_command, run, monkeypatch):
    Path("photos/more").mkdir(parents=True)
    names = ["photos/a.png", "photos/b.PNG", "photos/more/c,d.bmp"]
    for name, pixels in zip([*names, "=1+1.png"], Digits().read("test").pixels, strict=False):
        Image.fromarray(pixels[..., 0].numpy()).save(name)
    Path("photos/._a.png").touch()
    Path("photos/notes.txt").touch()
    monkeypatch.delattr(Digits, "read")  # the training data is not needed
    zoo_command(f"predict {BEST} --input photos --output out.csv")
    expected = zoo.load(run / "checkpoints/best.ckpt").predict(names)
    assert list(csv.reader(Path("out.csv").read_text().splitlines())) == [
        ["input", "prediction"],
        *map(list, zip(names, expected, strict=True)),
    ]
    assert zoo_command(f"predict {BEST} --input =1+1.png").out.splitlines()[1].startswith("'=1+1.png,")
    Path("photos/z.jpg").write_text("not a picture")
    assert "z.jpg" in zoo_command.refuses(f"predict {BEST} --input photos --output out.csv")
    assert len(Path("out.csv").read_text().splitlines()) == 4


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit --model LeNett --data Digits", "Did you mean LeNet?"),
        ("fit --model MLP --data digits", "Did you mean Digits?"),
        ("fit --config digit", "Did you mean digits?"),
        ("fit --config absent.yaml", "absent.yaml does not exist"),
        ("fit --config broken.yaml", "not valid YAML"),
        ("fit --model absent.Net --data Digits", "absent"),
        ("fit --data Digits", "No model"),
        ("fit --model MLP", "No data"),
        (f"fit {QUICK} --model.hiden [3]", "Unknown option --model.hiden. Did you mean --model.hidden?"),
        (f"fit {QUICK} --trainer.max_epoks 3", "Did you mean --trainer.max_epochs?"),
        (f"fit {QUICK} --colour red", "Unknown option --colour"),
        (f"fit {QUICK} --model.lr fast", "fast"),
        (f"fit {QUICK} --model.optimizer adamm", "Did you mean adam?"),
        (f"fit {QUICK} --model.schedule onecycle", "Did you mean one-cycle?"),
        (f"fit {QUICK} --trainer.accelerator abacus", "abacus"),
        (f"fit {QUICK} --trainer.max_epochs 0", "nothing to train"),
        (f"fit {QUICK} --model.num_classes 3", "num_classes=3 and the data needs 10"),
        ("fit --model LeNet --data Digits --data.image_size 3", "use MLP, ConvNet or ResNet"),
        ("fit --model ResNet --model.depth 19 --data Digits", "18, 34, 50, 20"),
        (f"fit {QUICK} --trainer.callbacks BatchSizeAblation --trainer.callbacks.batch_size 0:8/9:16", "never reached"),
        ("test --model MLP --data Digits", "needs trained weights"),
        ("test --ckpt_path absent.ckpt", "no checkpoint at absent.ckpt"),
        ("test --ckpt_path broken.yaml", "damaged"),
        ("test --ckpt_path cut.ckpt", "damaged"),
        (f"test {BEST} --model.hidden [5]", "--model.hidden is [32] in the checkpoint"),
        (f"predict {BEST}", "--input"),
        (f"predict {BEST} --input absent.png", "absent.png does not exist"),
    ],
)
def test_a_mistake_ends_in_its_cause_and_leaves_no_folder(zoo_command, run, line, words):
    Path("broken.yaml").write_text("model: [")
    Path("cut.ckpt").write_bytes((run / "checkpoints/best.ckpt").read_bytes()[:5000])
    assert words in zoo_command.refuses(line)
    assert not list(Path().glob("runs/*"))


def test_a_loss_that_turns_nan_stops_the_process():
    outcome = finish(spawn(f"-m zoo fit {QUICK} --model.optimizer sgd --model.lr 1e12 --run_dir run"))
    assert outcome.code == 1
    assert re.fullmatch(r"Training .*\nerror: The loss turned NaN.*\nLower --model.lr.*\n", outcome.err)
    assert summary("run")["status"] == "diverged"
    assert Path("run/report.html").exists()
    assert not Path("run/checkpoints").exists()


def test_flags_override_a_recipe_wherever_they_stand(zoo_command):
    config = yaml.safe_load(zoo_command("fit --trainer.max_epochs 2 --config digits --print_config").out)
    assert (config["trainer"]["max_epochs"], config["model"]["init_args"]["convs"]) == (2, 2)


def test_another_model_says_what_it_keeps_of_a_recipe(zoo_command):
    note = zoo_command("fit --config digits --model MLP --trainer.max_epochs 1").err
    assert "MLP keeps from the configuration's ConvNet: hidden=[], label_smoothing=0.1" in note
    assert "Dropped: widths, convs" in note


def test_a_models_help_has_its_own_and_the_shared_options(zoo_command):
    assert {"--model.batch_norm", "--model.warmup"} <= set(
        zoo_command("fit --model.help LeNet").out.replace(".init_args", "").split()
    )


def test_list(zoo_command):
    listed = json.loads(zoo_command("list --json").out)
    assert {"LeNet", "MLP", "ResNet"} <= {entry["name"] for entry in listed["models"]}
    assert all(entry["description"] for entries in listed.values() for entry in entries)
    names = [line.split()[0] for line in zoo_command("list data").out.splitlines()[1:]]
    assert names == sorted(entry["name"] for entry in listed["data"])
    assert {"CIFAR10", "GoGames", "Multi30k", "SST2", "Cora", "Table", "XOR"} <= set(names)
    assert not [name for name in names if name.endswith(("DataModule", "Codec"))]
