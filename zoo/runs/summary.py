"""`zoo summary`: what a model is made of and what training it takes, found on a few samples."""

import copy
from collections import Counter
from dataclasses import dataclass
from typing import Any

import lightning as L
import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode

from datamodules.errors import require
from zoo.callbacks.memory import KINDS, predicted_bytes
from zoo.callbacks.probe import Probe, obstacle, probing
from zoo.runs.lightning_cli import ZooCLI
from zoo.runs.loading import restore


@dataclass
class Layer:
    """One row. A layer that is called several times has the shape of its last call and the FLOPs of all."""

    name: str
    kind: str
    parameters: int
    shape: str = ""
    flops: int = 0


class Summary(L.Callback):
    """Measures a copy of the model when training is about to start, and ends it there."""

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        require(not (reason := obstacle(trainer)), f"{type(pl_module).__name__} has no summary: {reason}.")
        self.parameters = sum(parameter.numel() for parameter in pl_module.parameters())
        with probing(trainer) as probe:
            self._measure_memory(probe, copy.deepcopy(trainer.optimizers[0], probe.memo))
            self._measure_layers(probe)
        trainer.should_stop = True

    def _measure_memory(self, probe: Probe, optimizer: torch.optim.Optimizer) -> None:
        (loss := probe.loss(probe.batch(2))).backward()
        optimizer.step(loss.item)
        self.batch_size = min(probe.pass_size, probe.samples.size)
        layers = predicted_bytes(probe, optimizer, self.batch_size).values()
        self.memory = Counter({kind: sum(layer[kind] for layer in layers) for kind in KINDS})

    def _measure_layers(self, probe: Probe) -> None:
        counter, rows = FlopCounterMode(display=False), dict[nn.Module, Layer]()

        def before(module: nn.Module, _: Any) -> None:
            rows[module].flops -= counter.get_total_flops()

        def after(module: nn.Module, _: Any, output: Any) -> None:
            rows[module].flops += counter.get_total_flops()
            rows[module].shape = "x".join(map(str, getattr(tree_leaves(output)[0], "shape", ())))

        for name, module in probe.module.eval().named_modules():
            own = sum(parameter.numel() for parameter in module.parameters(recurse=False))
            if name and (own or not list(module.children())):
                rows[module] = Layer(name.removeprefix("net."), type(module).__name__, own)
                module.register_forward_pre_hook(before)
                module.register_forward_hook(after)
        # The counter knows plain products, and not the kernels that fuse them.
        unfused = torch.backends.mkldnn.flags(enabled=False, allow_tf32=None), torch.backends.cudnn.flags(enabled=False)
        with unfused[0], unfused[1], sdpa_kernel(SDPBackend.MATH), counter:
            probe.loss(probe.batch(1))
        self.layers = [row for row in rows.values() if row.shape or row.parameters]
        self.flops = counter.get_total_flops()


def summarise(cli: ZooCLI) -> Summary:
    """The summary of a command's model on its data. Nothing is trained or written."""
    summary = Summary()
    quiet: Any = {"enable_checkpointing": False, "enable_progress_bar": False}
    trainer = cli.build_trainer([summary], devices=1, num_nodes=1, min_epochs=None, min_steps=None, **quiet)
    trainer.fit(restore(cli.model, cli.checkpoint) if cli.checkpoint else cli.model, datamodule=cli.datamodule)
    require(hasattr(summary, "layers"), "There is nothing to train.")
    return summary
