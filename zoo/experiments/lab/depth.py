"""What depth does to gradients, and what a deep network can do without."""

import torch
from torch import nn

from zoo.experiments.lab.trial import Trial
from zoo.layers import dense_layers
from zoo.layers.init import SCHEMES
from zoo.reports.measurements import Found

DEPTHS, WIDTH = (2, 5, 10, 20, 30), 100
STARTS = [("sigmoid", "xavier"), ("tanh", "xavier"), ("relu", "xavier"), ("relu", "he"), ("relu", "unit normal")]


def gradients(trial: Trial) -> Found:
    """The decades by which a gradient grows on its way back through a new network's layers."""
    found = {}
    for activation, scheme in STARTS:
        decades = []
        for depth in DEPTHS:
            net = nn.Sequential(*dense_layers([WIDTH] * (depth + 1), activation)).double()
            for name, parameter in net.named_parameters():
                (nn.init.zeros_ if "bias" in name else SCHEMES.get(scheme, nn.init.normal_))(parameter)
            x, above = torch.randn(2, 64, WIDTH, dtype=torch.float64)
            (below,) = torch.autograd.grad(net(x.requires_grad_()), x, above)
            decades.append((below.norm() / above.norm()).log10())
        found[f"{activation}, {scheme}"] = {"decades over 30 layers": decades[-1], "by depth": [DEPTHS, decades]}
    return found


def without_a_block(trial: Trial) -> Found:
    """Validation accuracy without each block in turn, of those that keep their input's shape (Veit et al. 2016)."""
    found = {}
    for name, model, data in trial.trained():
        x, y = (each[:250] for each in next(iter(data.val_dataloader())))
        layers, scores = [*model.layers, model.net.head], []
        for place, layer in enumerate(layers):
            before, x = x, layer(x)
            if list(layer.children()) and x.shape == before.shape:
                scores.append((nn.Sequential(*layers[place + 1 :])(before).argmax(1) == y).double().mean())
        whole, deleted = (x.argmax(1) == y).double().mean(), torch.stack(scores)
        found[name] = {"whole accuracy": whole, "lost accuracy": whole - deleted.mean()}
        found[name]["by block"] = [torch.linspace(0, 1, len(scores)), 100 * deleted]
    return found
