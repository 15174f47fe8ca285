"""Where training's memory goes, predicted from two tiny batches and measured on a real one."""

import copy
import weakref
from collections import Counter
from collections.abc import Iterable
from typing import Any

import lightning as L
import psutil
import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from datamodules.errors import require
from zoo.callbacks.base import Recording
from zoo.callbacks.probe import Probe, obstacle, probing

KINDS = ("parameters", "gradients", "optimizer", "activations")
ACTIVATION_BUDGET = 1 / 8  # of a device's memory: gradients of activations, and other arms, need room too


def activation_bytes(probe: Probe, size: int) -> Counter[str]:
    """What each layer keeps for the backward pass of a batch. A tensor that two layers keep counts for the first."""
    kept: Counter[str] = Counter()
    seen = {p.untyped_storage().data_ptr(): p for p in probe.module.parameters()}
    inside = ["loss"]

    def keep(tensor: Tensor) -> None:
        storage = tensor.untyped_storage()
        if storage.data_ptr() not in seen:
            seen[storage.data_ptr()] = tensor.detach()  # type: ignore[assignment]  # alive, so its address stays its own
            kept[inside[-1]] += storage.nbytes()

    def watch(name: str, layer: nn.Module) -> list[Any]:
        return [
            layer.register_forward_pre_hook(lambda *_: inside.append(name)),
            layer.register_forward_hook(lambda *_: inside.__delitem__(-1)),
        ]

    hooks = [hook for name, layer in probe.module.named_modules() if name for hook in watch(name, layer)]
    batch = probe.batch(size)
    with torch.autograd.graph.saved_tensors_hooks(keep, lambda _: _), probe.trainer.precision_plugin.forward_context():
        probe.loss(batch)
    for hook in hooks:
        hook.remove()
    return kept


def predicted_activations(probe: Probe, size: int) -> dict[str, int]:
    """The same for a batch of any size, on the straight line through batches of 2 and 4."""
    two, four = activation_bytes(probe, 2), activation_bytes(probe, 4)
    return {name: two[name] + (four[name] - two[name]) * (size - 2) // 2 for name in four}


def predicted_bytes(probe: Probe, optimizer: torch.optim.Optimizer, size: int) -> dict[str, Counter[str]]:
    """Each layer's bytes of all `KINDS`, given the copy's optimizer after an update."""
    layers = {name: Counter(activations=kept) for name, kept in predicted_activations(probe, size).items()}
    for name, p in probe.module.named_parameters():
        state = sum(value.nbytes for value in optimizer.state.get(p, {}).values() if torch.is_tensor(value))
        layer = layers.setdefault(name.rpartition(".")[0], Counter())
        layer.update(parameters=p.nbytes, gradients=p.nbytes * p.requires_grad, optimizer=state)
    return layers


def largest_pass(probe: Probe) -> int:
    """The batch size, a power of two, whose activations fit the budget."""
    device = probe.module.device
    if device.type == "cuda":
        memory = torch.cuda.get_device_properties(device).total_memory
    else:
        memory = psutil.virtual_memory().total // probe.trainer.num_devices
    per_sample = sum(predicted_activations(probe, 1024).values()) / 1024
    return 2 ** max(1, int(ACTIVATION_BUDGET * memory / max(1, per_sample)).bit_length() - 1)


class PeakTracker(TorchDispatchMode):
    """The most bytes that tensors hold at one time, counting the given ones and all that operations make."""

    def __init__(self, existing: Iterable[Any]) -> None:
        super().__init__()
        self.live: dict[int, int] = {}
        self.peak = 0
        self._count(existing)

    def _count(self, values: Iterable[Any]) -> None:
        for storage in (value.untyped_storage() for value in values if isinstance(value, Tensor)):
            if id(storage) not in self.live:
                self.live[id(storage)] = storage.nbytes()
                weakref.finalize(storage, self.live.pop, id(storage))
        self.peak = max(self.peak, sum(self.live.values()))

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        self._count(tree_leaves(result))
        return result


class Memory(Recording):
    """Predicts the bytes of parameters, gradients, optimizer state and activations per layer, and measures the peak.

    The peak is that of all tensors during one update of a copy of the model. Libraries' scratch space is not in it.
    """

    prefix = "memory"

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        require(not (reason := obstacle(trainer)), f"Memory cannot measure: {reason}.")

    def on_train_batch_end(
        self, trainer: L.Trainer, pl_module: L.LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        if not self.history and trainer.global_step:  # the optimizer has its state now
            with probing(trainer) as probe:
                self._measure(trainer, probe)

    def _measure(self, trainer: L.Trainer, probe: Probe) -> None:
        size, optimizer = min(probe.pass_size, probe.samples.size), copy.deepcopy(trainer.optimizers[0], probe.memo)
        layers = predicted_bytes(probe, optimizer, size)
        totals = {f"{kind}_bytes": sum(layer[kind] for layer in layers.values()) for kind in KINDS}

        batch, states = probe.batch(size), list(optimizer.state.values())
        with PeakTracker(tree_leaves([probe.module.state_dict(), states, batch])) as tracker:
            for _ in range(2):  # as in Lightning, one update's gradients are still there in the next forward pass
                with trainer.precision_plugin.forward_context():
                    loss = probe.loss(batch)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step(loss.item)
        by_layer = {name: [layer[kind] for kind in KINDS] for name, layer in layers.items()}
        sizes = {"predicted_bytes": sum(totals.values()), "measured_bytes": tracker.peak}
        self.record(trainer, batch_size=size, **totals, **sizes, layers=by_layer)
