"""A trained model from its checkpoint alone."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import lightning as L
import torch
from jsonargparse import ArgumentParser

from datamodules.errors import UserError, require
from zoo.runs.trust import parse_saved
from zoo.tasks import Classifier
from zoo.tasks.saved import read_checkpoint, replay_edits, restoring
from zoo.tasks.writer import Writer

if TYPE_CHECKING:
    from zoo.runs.lightning_cli import ZooCLI


def load(path: str | Path) -> Any:
    """The model in a checkpoint, on the CPU and in evaluation mode, ready to `predict`.

    Nothing is downloaded. A class of your own must be imported before you load it.
    """
    checkpoint = read_checkpoint(path)
    config = checkpoint["zoo"]["config"]
    require("model" in config, f"{path} does not say which model it holds. Use that model's `load_from_checkpoint`.")
    parser = ArgumentParser(exit_on_error=False)
    parser.add_subclass_arguments(L.LightningModule, "model", fail_untyped=False)
    with torch.random.fork_rng(devices=[]), restoring():
        model = parser.instantiate(parse_saved(parser, {"model": config["model"]})).model
    return restore(model, checkpoint).eval()


def for_inference(cli: "ZooCLI") -> L.LightningModule:
    """A command's model with its checkpoint's weights, averaging and decoding as the flags say."""
    assert cli.checkpoint is not None
    model, tta, others = restore(cli.model, cli.checkpoint), cli.config.tta, cli.config.average_with or []
    if tta or others:
        if not isinstance(model, Classifier):
            raise UserError(f"--tta and --average_with are for the zoo's classifiers, not {type(model).__name__}.")
        model.average(tta, [load(path) for path in others])
    if isinstance(model, Writer):
        model.decoding = model.decoding.but(seed=cli.config.seed_everything or 0, **cli.decoding)
    elif cli.decoding:
        raise UserError(f"--{next(iter(cli.decoding))} is for models that write text, not {type(model).__name__}.")
    return model


def restore(model: L.LightningModule, checkpoint: dict[str, Any]) -> L.LightningModule:
    """Give a newly built model a checkpoint's codec and weights."""
    replay_edits(model, checkpoint)
    model.on_load_checkpoint(checkpoint)
    try:
        model.load_state_dict(checkpoint["state_dict"])
    except RuntimeError as error:
        detail = str(error).splitlines()[-1].strip()[:200]
        raise UserError(
            f"The checkpoint's weights do not fit {type(model).__name__}: {detail}\nGive the model that was trained."
        ) from error
    return model
