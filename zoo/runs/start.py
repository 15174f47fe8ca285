"""`zoo fit --init_from`: a new run from trained weights."""

from typing import Any

import lightning as L

from datamodules import Codec, DataModule
from zoo.runs.arguments import short
from zoo.tasks import Task, saved
from zoo.tasks.transfer import carried_options, take_weights


class Start:
    """What a new run takes from a checkpoint: the network's options, its weights, and its way of reading input."""

    def __init__(self, path: str) -> None:
        self.checkpoint = saved.read_checkpoint(path)
        codec = self.checkpoint["zoo"].get("codec")
        self.trained = self.codec = codec and Codec.from_dict(codec)

    def config(self, named: str | None) -> dict[str, Any]:
        """The checkpoint's model, unless the command has named another."""
        model = self.checkpoint["zoo"]["config"].get("model")
        if not model or (named and short(named) != short(model["class_path"])):
            return {}
        return {"model": model | {"init_args": carried_options(model.get("init_args", {}))}}

    def codec_for(self, data: DataModule) -> Codec | None:
        """The checkpoint's codec, with the data's classes."""
        if self.trained:
            data.take_over(self.trained)
            self.codec = data.codec
        return self.codec

    def load_into(self, model: L.LightningModule) -> None:
        """Give the model the weights, but for a head whose classes have changed."""
        saved.replay_edits(model, self.checkpoint)
        new_head = bool(self.codec and self.codec.answers != self.trained.answers)
        take_weights(model, self.checkpoint["state_dict"], new_head)
        if self.codec and isinstance(model, Task):
            model.keep(self.codec)
