"""Lightning's own tools work on every task that trains by gradients, under a plain Trainer."""

import math
import shlex
from pathlib import Path

import pytest
import torch
from lightning.pytorch.callbacks import EarlyStopping, StochasticWeightAveraging
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.tuner import Tuner
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import datamodules
from every_task import BY_GRADIENTS, flags, save_training_files
from support import assert_same, trainer
from zoo.runs.lightning_cli import ZooCLI


@pytest.fixture(params=BY_GRADIENTS)
def pair(request, own_folder):
    save_training_files()
    cli = ZooCLI("fit", shlex.split(flags(request.param)))
    return cli.model, cli.datamodule


def test_the_tuner_finds_a_rate_and_a_batch_size_and_training_uses_them(pair):
    model, data = pair
    start, tuned = (
        {name: each.clone() for name, each in model.state_dict().items()},
        trainer(max_steps=2, max_epochs=-1),
    )
    rate = Tuner(tuned).lr_find(model, datamodule=data, num_training=16, max_lr=0.1, early_stop_threshold=None)
    assert model.hparams.lr == rate.suggestion()
    size = Tuner(tuned).scale_batch_size(model, datamodule=data, steps_per_trial=1, max_trials=2)
    assert data.batch_size == size
    assert_same(model.state_dict(), start)
    tuned.fit(model, data)
    assert tuned.optimizers[0].param_groups[0]["initial_lr"] == rate.suggestion()
    assert tuned.global_step == 2


def test_early_stopping_accumulation_tensorboard_and_bfloat16(pair):
    model, data = pair
    stop, logger = EarlyStopping("val/loss", min_delta=1e9, patience=1), TensorBoardLogger("boards")
    fitted = trainer(max_epochs=5, callbacks=[stop], logger=logger, accumulate_grad_batches=2, precision="bf16-mixed")
    fitted.fit(model, data)
    assert fitted.global_step == 2 * math.ceil(fitted.num_training_batches / 2)
    events = EventAccumulator(logger.log_dir).Reload()
    for name in ("train/loss", "val/loss"):
        assert [math.isfinite(event.value) for event in events.Scalars(name)] == [True, True]
    fitted.save_checkpoint("model.ckpt")
    assert_same(type(model).load_from_checkpoint(Path("model.ckpt")).state_dict(), model.state_dict())


def test_stochastic_weight_averaging_ends_at_the_mean(pair):
    model, data = pair
    seen, first = [], next(model.parameters())

    class Watched(StochasticWeightAveraging):
        def on_train_epoch_start(self, trainer, pl_module):
            seen.append(first.detach().clone())
            super().on_train_epoch_start(trainer, pl_module)

    trainer(max_epochs=3, callbacks=[Watched(0.01, swa_epoch_start=2)]).fit(model, data)
    assert not seen[1].equal(seen[2])
    torch.testing.assert_close(first, (seen[1] + seen[2]) / 2)


class Blinded(datamodules.Digits):
    def on_after_batch_transfer(self, batch, dataloader_idx):
        return torch.zeros_like(batch[0]), batch[1]


def test_the_command_keeps_a_users_hook_on_batches():
    cli = ZooCLI("fit", ["--model=MLP", "--data=Digits", "--trainer.max_epochs=1", "--trainer.devices=1"])
    cli.datamodule = Blinded()
    fitted = cli.build_trainer(enable_checkpointing=False)
    fitted.fit(cli.model, cli.datamodule)
    assert fitted.callback_metrics["val/accuracy"] < 0.15
