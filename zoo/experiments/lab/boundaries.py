"""What trained models of one or two features look like."""

import torch
import torch.nn.functional as F

from zoo.experiments.lab.trial import Trial, grid
from zoo.reports.measurements import Found

SQUARE = (-1, 1, -1, 1)


def _encoded(model: torch.nn.Module, points: torch.Tensor) -> torch.Tensor:
    rows = [{f"x{i}": value for i, value in enumerate(point, 1)} for point in points.tolist()]
    return torch.cat(list(model.batches_of(rows)))  # type: ignore[operator]


def decisions(trial: Trial) -> Found:
    """Each classifier's probabilities over the square, and how far its log-odds are from the nearest plane."""
    found, points = {}, grid(SQUARE)
    for name, model, _ in trial.trained():
        logits = model(_encoded(model, points.flatten(0, 1))).double()
        odds, plane = logits.diff(dim=1), F.pad(points.flatten(0, 1).double(), (0, 1), value=1)
        bend = (plane @ torch.linalg.lstsq(plane, odds).solution - odds).std() / odds.std()
        found[name] = {"distance from a plane": bend, "chances": [SQUARE, odds.sigmoid().view(points.shape[:2])]}
    return found


def kernels(trial: Trial) -> Found:
    """Each kernel's curve, and the weight that each query gives each training row, both in order of x."""
    found, queries = Found(), torch.linspace(0, 5, 50)
    for name, model, data in trial.trained():
        x, rows = _encoded(model, queries[:, None]), data.rows("train")
        weights = model.net.weights(x)[:, model.net.keys[:, 0].argsort()]
        found[name] = {"w": model.net.w.abs(), "largest weight": weights.amax(1).mean()}
        found[name] |= {"curve": [queries, model.predict_step(x)], "weights": [(0, len(rows), 0, 5), weights]}
    return found | {"training rows": {"rows": [rows["x1"].tolist(), rows["y"].tolist()]}}
