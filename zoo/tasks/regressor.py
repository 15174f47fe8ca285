"""Regression: one number for each row of a table."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor

from datamodules import TableCodec
from datamodules.errors import choose, require
from datamodules.tabular.columns import Column
from zoo.tasks.flat import Flat

# Each takes the predictions, the targets and Huber's delta.
LOSSES: dict[str, Callable[[Tensor, Tensor, float], Tensor]] = {
    "l2": lambda guess, y, _: F.mse_loss(guess, y),
    "l1": lambda guess, y, _: F.l1_loss(guess, y),
    "huber": lambda guess, y, delta: F.huber_loss(guess, y, delta=delta),
}
POINTS_SHOWN = 1000


class Regressor(Flat):
    """Trains `self.net`, which maps `(B, D)` features to `(B, 1)`. It fits the standardised target; scores and
    answers are in the target's own units.

    Args:
        loss: l2, l1 or huber.
        delta: Where Huber's loss turns from l2 to l1, in deviations of the target.
    """

    codec_type: ClassVar[Any] = TableCodec
    target = "number"

    def __init__(self, loss: str = "l2", delta: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require(delta > 0, f"delta must be above 0, not {delta}.")
        self.loss_name, self.delta = loss.lower(), delta
        choose("loss", self.loss_name, LOSSES)
        self._points: list[list[float]] = []

    @property
    def scale(self) -> Column:
        """From the network's output to the target's units."""
        return getattr(self.codec, "target", None) or Column("target")

    @property
    def monitor(self) -> tuple[str, str]:  # type: ignore[override]
        """The error that the loss is nearest to."""
        return "val/log_rmse" if self.scale.log else "val/rmse", "min"

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):  # 16 bits would leave an answer two or three digits
            return self.net(x).squeeze(1)

    def step(self, batch: Any) -> tuple[int, dict[str, Tensor]]:
        x, y = batch
        return len(y), self.scores(self(x), y.view(-1))

    def scores(self, guess: Tensor, y: Tensor) -> dict[str, Tensor]:
        """The loss, and the squared error that the monitored score is the root of."""
        square = F.mse_loss(guess.detach(), y) * self.scale.std**2
        return {"loss": LOSSES[self.loss_name](guess, y, self.delta), "square": square}

    def training_scores(self, means: dict[str, float]) -> dict[str, float]:
        if "square" in means:
            means[self.monitor[0].removeprefix("val/")] = math.sqrt(means.pop("square"))
        return means

    def start_evaluation(self) -> None:
        super().start_evaluation()
        self._points = []

    def evaluation_step(self, batch: Any) -> None:
        guess, y = self(batch[0]), batch[1].view(-1)
        said, true = (self.scale.decode(each.cpu().double()) for each in (guess, y))
        errors = {
            "mse": F.mse_loss(said, true),
            "mae": F.l1_loss(said, true),
            "y": true.mean(),
            "y2": true.square().mean(),
        }
        self._evaluation.add(len(y), self.scores(guess, y) | errors)
        self._points += torch.stack([true, said], 1)[: POINTS_SHOWN - len(self._points)].tolist()

    def finish_evaluation(self, split: str) -> None:
        means = self._evaluation.means(self.trainer)
        scores = {name: means[name] for name in ("loss", "mae", "samples")} | {"rmse": math.sqrt(means["mse"])}
        if (variance := means["y2"] - means["y"] ** 2) > 0:
            scores["r2"] = 1 - means["mse"] / variance
        self.log_scores(split, scores | ({"log_rmse": math.sqrt(means["square"])} if self.scale.log else {}))

    def findings(self) -> dict[str, Any]:
        return {"fit": {"target": self.scale.name, "points": self._points}} if self._points else {}

    def predict_step(self, batch: Any) -> Tensor:
        return self.scale.decode(self(batch if isinstance(batch, Tensor) else batch[0]).cpu().double())

    def predict(self, inputs: Any) -> list[float]:
        """A number for each row of a file, a DataFrame or a list of dicts."""
        with self.evaluating():
            return [value for x in self.batches_of(inputs) for value in self.predict_step(x).tolist()]
