"""A checkpoint is somebody's file: nothing that it names may be imported or run."""

import os
import sys
from pathlib import Path

import pytest
import torch

import zoo
from datamodules import UserError
from support import QUICK, summary

PAYLOAD = "import pathlib, lightning\npathlib.Path('ran').touch()\nclass Net(lightning.LightningModule): pass\n"
SPEC = {"class_path": "payload.Net"}


@pytest.fixture
def tampered(trained, tmp_path, monkeypatch):
    """Writes a checkpoint with one entry replaced, and afterwards checks that the payload never ran."""
    Path("payload.py").write_text(PAYLOAD)
    Path("payload.yaml").write_text("class_path: payload.Net\n")
    monkeypatch.syspath_prepend(tmp_path)

    def write(where, value):
        checkpoint = place = torch.load(trained / "checkpoints/last.ckpt")
        *keys, last = where.split()
        for key in keys:
            place = place[key]
        place[last] = value
        torch.save(checkpoint, "x.ckpt")
        return "x.ckpt"

    yield write
    assert "payload" not in sys.modules
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("where", "value"),
    [
        ("model", SPEC),
        ("model", "payload.Net"),
        ("model", "payload.yaml"),
        ("model", "{class_path: payload.Net}"),
        ("model init_args hidden", SPEC),
        ("data", SPEC),
        ("data init_args transform", SPEC),
        ("data init_args transform", "os.mkdir"),
        ("data init_args transform", "datamodules.storage.os.mkdir"),
        ("data init_args transform", {"class_path": "torchvision.transforms.Lambda", "init_args": {"lambd": SPEC}}),
        ("trainer callbacks", ["payload.Net"]),
        ("trainer callbacks", [{"class_path": "LambdaCallback", "init_args": {"setup": "payload.Net"}}]),
        (
            "trainer callbacks",
            [{"class_path": "lightning.pytorch.callbacks.LambdaCallback", "init_args": {"setup": "payload.Net"}}],
        ),
    ],
    ids=str,
)
def test_foreign_names_are_refused(zoo_command, tampered, where, value):
    path = tampered(f"zoo config {where}", value)
    assert "checkpoint" in zoo_command.refuses(f"fit --ckpt_path {path} --trainer.max_epochs 4")
    if where.startswith("model"):
        with pytest.raises(UserError, match="checkpoint"):
            zoo.load(path)


def test_lightnings_own_class_path_is_not_followed(zoo_command, tampered):
    path = tampered("hyper_parameters", {"_class_path": "payload.Net", "_instantiator": "payload.Net", "lr": SPEC})
    assert "test/accuracy" in zoo_command(f"test --ckpt_path {path}").out
    assert isinstance(zoo.load(path), zoo.MLP)


def test_pickled_objects_are_refused(zoo_command, tampered):
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    assert "Python objects" in zoo_command.refuses(f"test --ckpt_path {tampered('extra', Payload())}")


def test_a_newer_format_asks_for_an_upgrade(tampered):
    with pytest.raises(UserError, match="Upgrade"):
        zoo.load(tampered("zoo format", 99))


def test_an_address_is_not_downloaded():
    with pytest.raises(UserError, match="no checkpoint at"):
        zoo.load("http://127.0.0.1:9/best.ckpt")


def test_a_users_own_classes_load_once_they_are_named_again(zoo_command, monkeypatch):
    zoo_command("fit --model user_code.Plain --data user_code.PlainData --trainer.max_epochs 2 --run_dir own")
    assert type(zoo.load("own/checkpoints/best.ckpt")).__name__ == "Plain"
    monkeypatch.delitem(sys.modules, "user_code")
    test = "test --ckpt_path own/checkpoints/best.ckpt"
    assert "names the class user_code.Plain" in zoo_command.refuses(test)
    zoo_command(f"{test} --model user_code.Plain --data user_code.PlainData")
    assert {"train/loss", "val/loss", "test/loss"} <= summary("own").keys()


def test_a_torchvision_transform_survives_in_a_checkpoint(zoo_command):
    flip = "--data.transform torchvision.transforms.v2.RandomHorizontalFlip --data.transform.p 0.1"
    zoo_command(f"fit {QUICK} {flip} --run_dir a")
    zoo_command("fit --ckpt_path a/checkpoints/last.ckpt --trainer.max_epochs 4")
    assert summary("a")["train/updates"] == 160
    assert "RandomHorizontalFlip" in Path("a/config.yaml").read_text()
