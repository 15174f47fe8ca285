"""The callbacks with each other, under DDP and across a resume."""

import random
import threading
from pathlib import Path

import lightning as L
import numpy as np
import pytest
import torch
from lightning.pytorch.callbacks import ModelCheckpoint

import zoo
from datamodules import Digits
from support import assert_same, succeed, summary, trainer, weights
from user_code import Plain, PlainData
from zoo import callbacks
from zoo.runs.folder import Run


class Noisy(Plain):
    def training_step(self, batch, batch_idx):
        return super().training_step((batch[0] * (1 + random.random() * np.random.rand()), batch[1]), batch_idx)


def zoo_pair():
    data = Digits(train_size=200, batch_size=20, crop=1)
    return zoo.ConvNet.for_data(data, widths=[4], hidden=[8], dropout=0.2, warmup=0), data


@pytest.mark.parametrize(
    "pair", [zoo_pair, lambda: (Noisy(norm=True, dropout=0.2), PlainData())], ids=["zoo", "foreign"]
)
def test_recording_changes_no_weight_statistic_or_random_stream(pair):
    def fit(*recorders):
        L.seed_everything(0)
        model, data = pair()
        fitted = trainer(callbacks=list(recorders), max_epochs=2)
        fitted.fit(model, data)
        return model.state_dict(), fitted.callback_metrics, torch.rand(1), np.random.rand(), random.random()

    recorders = [
        callbacks.BatchSizeAblation(20, every_n_epochs=1),
        callbacks.WarmupAblation(0, every_n_steps=1),
        callbacks.BatchNormAblation("keep", every_n_epochs=1),
        callbacks.GradientNorm(1),
        callbacks.HessianSpectrum(samples=32, exact_up_to=0, steps=3, every_n_epochs=1),
        callbacks.Sharpness(samples=32, every_n_epochs=1),
        callbacks.LossLine(samples=32, points=3),
        callbacks.Memory(),
    ]
    assert_same(fit(*recorders), fit())
    assert all(recorder.history for recorder in recorders)


def test_a_module_that_keeps_its_losses_or_cannot_be_copied_still_trains():
    class Keeps(Plain):
        def training_step(self, batch, batch_idx):
            self.kept = [super().training_step(batch, batch_idx)]
            return self.kept[0]

    locked, ablations = Plain(), [callbacks.BatchSizeAblation(50) for _ in range(2)]
    locked.lock = threading.Lock()
    for model, ablation in zip((Keeps(), locked), ablations, strict=True):
        trainer(callbacks=[ablation], max_epochs=1).fit(model, PlainData())
    assert [(each.results()["updates"], "noise_scale" in each.results()) for each in ablations] == [
        (4, True),
        (4, False),
    ]
    assert "cannot be copied" in ablations[1].notes[0]


def add(name, **options):
    return f" --trainer.callbacks+={name}" + "".join(f" --trainer.callbacks.{k}={v}" for k, v in options.items())


def ablations(mode):
    sizes = add("BatchSizeAblation", batch_size="0:20/1:40/2:25%", scaling="sqrt", max_batch_size=16)
    return sizes + add("WarmupAblation", epochs=1.5) + add("BatchNormAblation", mode=mode)


FIT = "fit --model MLP --model.optimizer momentum --data Digits --data.train_size 200"
FIT += " --trainer.max_epochs 3 --trainer.accelerator cpu"


@pytest.mark.parametrize("step", [3, 9, 12])
def test_all_three_resume_exactly(zoo_command, step):
    fit = f"{FIT} --model.dropout 0.2 {ablations('after')}"
    zoo_command(f"{fit} --run_dir whole")
    assert zoo_command.attempt(f"{fit} {add('user_code.SignalAt', step=step)} --run_dir broken").code == 143
    zoo_command("fit --ckpt_path broken/checkpoints/last.ckpt")
    assert_same(weights("broken"), weights("whole"))
    whole, broken = (Run(Path(name)).findings("training") for name in ("whole", "broken"))
    assert (broken["warmup"], broken["batchnorm"]) == (whole["warmup"], whole["batchnorm"])
    assert [(row["size"], row["updates"]) for row in broken["batch"]["history"] if "size" in row] == [
        (20, 10),
        (40, 15),
        (50, 19),
    ]


def test_all_three_resume_exactly_on_a_foreign_module():
    def fit(ckpt_path=None):
        torch.manual_seed(0 if ckpt_path is None else 1)
        ablating = [
            callbacks.BatchSizeAblation([20, 50], "linear"),
            callbacks.WarmupAblation(epochs=1.5),
            callbacks.BatchNormAblation("before"),
        ]
        saver = ModelCheckpoint("saved", "{epoch}", save_top_k=-1, save_on_train_epoch_end=True)
        model = Plain(decay=0.95)
        fitted = trainer(callbacks=[*ablating, callbacks.ExactResume(), saver], enable_checkpointing=True, max_epochs=3)
        fitted.fit(model, PlainData(), ckpt_path=ckpt_path)
        return model.state_dict(), ablating[1].history

    whole = fit()
    with pytest.warns(UserWarning, match="not empty"):
        resumed = fit("saved/epoch=0.ckpt")
    assert_same(resumed[0], whole[0])
    assert resumed[1] == whole[1]


def test_two_processes_share_the_batch_and_train_as_one_does(zoo_command):
    fit = FIT + ablations("group") + add("Sharpness") + add("SWAP", copies=3, batch_size=50)
    succeed(f"-m zoo {fit} --trainer.devices 2 --run_dir two")
    zoo_command(f"{fit} --run_dir one")
    torch.testing.assert_close(weights("two"), weights("one"), atol=1e-4, rtol=1e-3)
    assert summary("two")["batch/updates"] == 19


def test_two_processes_on_a_foreign_module(zoo_command):
    own = "--model user_code.Plain --data user_code.PlainData"
    succeed(
        f"-m zoo fit {own} --trainer.max_epochs 3 --trainer.accelerator cpu --trainer.devices 2 "
        f"{ablations('before')} --run_dir two"
    )
    assert [summary("two")[key] for key in ("batch/updates", "batch/size", "train/samples")] == [19, 50, 600]
    zoo_command(f"test --ckpt_path two/checkpoints/best.ckpt {own}")
    assert summary("two")["test/loss"] < 2


def test_each_has_its_figure_in_the_report(zoo_command, visit):
    diagnostics = "".join(map(add, ["GradientNorm", "HessianSpectrum", "Sharpness", "LossLine", "Memory"]))
    zoo_command(f"{FIT} {ablations('before')} {diagnostics} --run_dir run")
    page = visit("run/report.html")
    figures = set(page.eval_on_selector_all("img.figure", "images => images.map(image => image.alt)"))
    assert {
        "batch-size",
        "warmup",
        "batchnorm",
        "gradient-norm",
        "hessian",
        "sharpness",
        "loss-line",
        "memory",
    } <= figures
    assert "BatchNorm saw only those parts" in page.inner_text("body")
