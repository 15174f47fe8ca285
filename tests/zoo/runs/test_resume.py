import errno
import shutil
import signal
from pathlib import Path

import pytest
import torch

import zoo
from datamodules import Digits
from support import QUICK, assert_same, finish, spawn, summary, weights
from zoo.runs.folder import Run

# Ten batches an epoch, with every source of randomness on.
NOISY = (
    "fit --model ConvNet --model.widths [4] --model.dropout 0.3 --data Digits --data.train_size 200 "
    "--data.batch_size 20 --data.crop 1 --data.mixup 0.2 --trainer.accelerator cpu"
)
RESUME = "fit --ckpt_path broken/checkpoints/last.ckpt"


def signal_at(step, name="SIGTERM"):
    return f"--trainer.callbacks+=user_code.SignalAt --trainer.callbacks.step {step} --trainer.callbacks.name {name}"


def scores(folder):
    return [
        {k: v for k, v in row.items() if k != "seconds"} for row in Run(Path(folder)).curves if "step/loss" not in row
    ]


def test_the_same_seed_gives_the_same_weights_and_config_yaml_repeats_the_run(zoo_command):
    zoo_command(f"{NOISY} --trainer.max_epochs 1 --seed_everything 5 --run_dir a")
    zoo_command("fit --config a/config.yaml --run_dir b")
    zoo_command("fit --config a/config.yaml --seed_everything 6 --run_dir c")
    assert_same(weights("a"), weights("b"))
    assert not weights("a")["net.head.weight"].equal(weights("c")["net.head.weight"])


@pytest.mark.parametrize(
    ("name", "step", "options"),
    [
        ("SIGTERM", 13, "--trainer.max_epochs 3"),
        ("SIGINT", 3, "--trainer.max_epochs 3"),
        ("SIGTERM", 9, "--trainer.max_epochs 3"),  # an epoch's last batch
        ("SIGTERM", 9, "--trainer.max_steps 25"),
        ("SIGINT", 14, "--trainer.max_steps 25"),
        ("SIGTERM", 5, "--trainer.max_epochs 3 --trainer.accumulate_grad_batches 3"),
    ],
)
def test_a_stopped_and_resumed_run_equals_an_unbroken_one(zoo_command, name, step, options):
    zoo_command(f"{NOISY} {options} --run_dir whole")
    stopped = zoo_command.attempt(f"{NOISY} {options} {signal_at(step, name)} --run_dir broken")
    assert stopped.code == 128 + getattr(signal, name)
    assert f"Resume with: zoo {RESUME}" in stopped.err
    assert (summary("broken")["status"], summary("broken")["train/updates"]) == ("stopped", step + 1)
    zoo_command(RESUME)
    assert_same(weights("broken"), weights("whole"))
    assert_same(weights("broken", "best"), weights("whole", "best"))
    assert scores("broken") == scores("whole")
    for key in ("status", "val/accuracy", "best/step", "train/samples", "train/updates"):
        assert summary("broken")[key] == summary("whole")[key]


def test_a_run_cut_short_by_max_steps_is_validated_and_can_be_extended(zoo_command):
    constant = f"{NOISY} --model.schedule constant --model.warmup 0"
    zoo_command(f"{constant} --trainer.max_steps 24 --run_dir whole")
    zoo_command(f"{constant} --trainer.max_steps 4 --run_dir broken")
    assert summary("broken")["best/step"] == 4
    zoo_command(f"{RESUME} --trainer.max_steps 24")
    assert_same(weights("broken"), weights("whole"))


def test_a_worse_continuation_keeps_the_best_checkpoint(zoo_command):
    zoo_command(f"fit {QUICK} --model.schedule constant --run_dir broken")
    checkpoint = torch.load("broken/checkpoints/last.ckpt")
    checkpoint["state_dict"]["net.head.weight"] *= -100
    torch.save(checkpoint, "broken/checkpoints/last.ckpt")
    best, before = weights("broken", "best"), summary("broken")
    zoo_command("test --ckpt_path broken/checkpoints/best.ckpt")
    zoo_command(f"{RESUME} --trainer.max_epochs 4")
    assert_same(weights("broken", "best"), best)
    assert (summary("broken")["val/accuracy"], summary("broken")["train/updates"]) == (before["val/accuracy"], 160)
    assert "test/accuracy" not in summary("broken"), "scores from before a resume may describe other weights"


def test_sigkill_while_saving_leaves_the_previous_checkpoint_whole(zoo_command):
    killed = finish(
        spawn(f"-m zoo {NOISY} --trainer.max_epochs 3 --trainer.callbacks user_code.KillWhileSaving --run_dir broken")
    )
    assert killed.code == -signal.SIGKILL
    assert torch.load("broken/checkpoints/last.ckpt")["global_step"] == 10
    zoo_command(f"{NOISY} --trainer.max_epochs 3 --run_dir whole")
    zoo_command(f"{RESUME} --trainer.callbacks null --config broken/config.yaml")
    assert len(list(Path("broken/checkpoints").iterdir())) == 2
    assert_same(weights("broken"), weights("whole"))
    assert scores("broken") == scores("whole")


def test_a_full_disk_leaves_the_previous_checkpoint_whole(zoo_command, trained, monkeypatch):
    def fill(checkpoint, file):
        file.write(b"PK" * 1000)
        raise OSError(errno.ENOSPC, "No space left on device")

    shutil.copytree(trained, "broken")
    monkeypatch.setattr(torch, "save", fill)
    assert "No space left" in zoo_command.refuses(f"{RESUME} --trainer.max_epochs 4")
    assert sorted(path.name for path in Path("broken/checkpoints").iterdir()) == ["best.ckpt", "last.ckpt"]
    assert_same(zoo.load("broken/checkpoints/last.ckpt").state_dict(), weights(trained))


def test_changed_data_is_refused(zoo_command, trained, monkeypatch):
    shutil.copytree(trained, "broken")
    read = Digits.read
    monkeypatch.setattr(Digits, "read", lambda self, part: read(self, "test"))
    assert "data has changed" in zoo_command.refuses(f"{RESUME} --trainer.max_epochs 4")
    assert summary("broken") == summary(trained)


@pytest.mark.parametrize("flag", ["--model.lr 0.5", "--data.batch_size 8", "--model LeNet", "--seed_everything 9"])
def test_a_flag_that_a_resumed_run_cannot_honour_is_refused(zoo_command, trained, flag):
    assert f"{flag.split()[0]} is" in zoo_command.refuses(f"fit --ckpt_path {trained}/checkpoints/last.ckpt {flag}")


def test_an_earlier_checkpoint_continues_in_a_new_folder_alone(zoo_command, trained):
    resume = f"fit --ckpt_path {trained}/checkpoints/best.ckpt --trainer.max_epochs 4"
    assert "--run_dir" in zoo_command.refuses(resume)
    zoo_command(f"{resume} --run_dir branch")
    assert [row["step"] for row in scores("branch") if "val/loss" in row] == [40, 80, 120, 160]
    assert Path("branch/checkpoints/best.ckpt").exists()
    assert summary(trained)["train/updates"] == 120
