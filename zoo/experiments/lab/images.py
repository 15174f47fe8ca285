"""What convolutions are blind to, what they cost, and how attention can be one."""

from collections import Counter
from typing import Any

import lightning as L
import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader, TensorDataset
from torchvision.transforms.functional import InterpolationMode, affine

import zoo
from zoo.callbacks.memory import KINDS, Memory
from zoo.experiments.lab.trial import Trial
from zoo.layers import DotProductAttention
from zoo.reports.measurements import Found

ANGLES, SCALES = (-90, -60, -45, -30, -15, 0, 15, 30, 45, 60, 90), (0.5, 0.6, 0.75, 0.9, 1.0, 1.2, 1.5)


def turned_and_scaled(trial: Trial) -> Found:
    """Validation accuracy on images that are all turned, or all scaled, alike."""
    found = {}
    for name, model, data in trial.trained():
        x, y = next(iter(data.val_dataloader()))

        def accuracy(angle: float, scale: float, model: Any = model, x: Any = x, y: Any = y) -> float:
            moved = affine(x - x.min(), angle, [0, 0], scale, [0.0], InterpolationMode.BILINEAR) + x.min()
            return float((model(moved).argmax(1) == y).double().mean())

        turned, scaled = {a: accuracy(a, 1) for a in ANGLES}, {s: accuracy(0, s) for s in SCALES}
        found[name] = {
            "upright accuracy": turned[0],
            "45° accuracy": (turned[-45] + turned[45]) / 2,
            "0.6 scale accuracy": scaled[0.6],
            "by angle": [ANGLES, [100 * each for each in turned.values()]],
            "by scale": [SCALES, [100 * each for each in scaled.values()]],
        }
    return found


def food_memory(trial: Trial) -> Found:
    """FoodCNN with Adam on the homework's batches of 64, in MB: layer by layer, in sum, and at the measured peak."""
    size, options = (4, {"width": 0.1}) if trial.quick else (64, {})
    model, memory = zoo.FoodCNN(optimizer="adam", **options), Memory()
    photos = TensorDataset(torch.randn(size, 3, 128, 128), torch.randint(11, (size,)))
    quiet: Any = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
    L.Trainer(max_steps=1, devices=1, limit_val_batches=0, callbacks=[memory], **quiet).fit(
        model, DataLoader(photos, size)
    )
    (record,) = memory.history
    found, total = Found(), Counter[str]()
    for name, layer in model.named_modules():
        if name in record["layers"] and any(sizes := record["layers"][name]):
            megabytes = {kind: each / 1e6 for kind, each in zip(KINDS, sizes, strict=True)}
            found[f"{name.rpartition('.')[2]} {type(layer).__name__}"] = megabytes | {"MB": sum(megabytes.values())}
            total.update(megabytes)
    rows, places = list(found.values()), torch.arange(len(found))
    found |= {kind: {"MB": total[kind], "by layer": [places, [row[kind] for row in rows]]} for kind in KINDS}
    derived, peak = total.total(), record["measured_bytes"] / 1e6
    found["derived"] = {"MB": derived, "activations' share": total["activations"] / derived}
    return found | {"measured peak": {"MB": peak}}


def attention_as_convolution(trial: Trial) -> Found:
    """Nine heads, each of which scores a pixel by its distance from one neighbour, and the kernel as their output
    projection (Cordonnier, Loukas and Jaggi 2020). Padding makes room for the border's neighbours."""
    side, image, kernel = 10, torch.randn(3, 8, 8).double(), torch.randn(4, 3, 3, 3).double()
    places = torch.cartesian_prod(*[torch.arange(side).double()] * 2)
    offsets = torch.cartesian_prod(*[torch.arange(-1, 2).double()] * 2)
    keys = torch.cat([places, places.square().sum(1, keepdim=True)], 1).expand(9, -1, -1)
    values, found = F.pad(image, [1] * 4).flatten(1).T.expand(9, -1, -1), Found()
    for name, sharpness in {"soft": 1, "sharp": 100}.items():
        queries = sharpness * F.pad(2 * (places + offsets[:, None]), (0, 1), value=-1)  # q·k = -|distance|² + constant
        heads = DotProductAttention()(queries, keys, values)  # (9, pixels, C)
        output = torch.einsum("hpc,och->op", heads, kernel.flatten(2)).view(-1, side, side)[:, 1:-1, 1:-1]
        weights = DotProductAttention().weights(queries, keys, values)[:, 4 * side + 4].sum(0).view(side, side)
        error = (output - F.conv2d(image, kernel, padding=1)).abs().max()
        found[name] = {"largest error": error, "weights": [(0, side, 0, side), weights]}
    return found
