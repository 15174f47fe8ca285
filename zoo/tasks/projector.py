"""Projection: fewer numbers for each sample, from the data's mean and covariance."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from datamodules.errors import require
from zoo.tasks import saved
from zoo.tasks.flat import Flat
from zoo.tasks.tally import from_all_processes

MAX_FEATURES = 8192
POINTS_SHOWN = 1000


class Projector(Flat):
    """Sums up the moments in one epoch, and has `self.net` `solve` for its weights. No gradient changes anything."""

    net: Any
    default_epochs = 1
    fixed = ("optimizer", "lr", "weight_decay", "schedule", "warmup")

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(optimizer="sgd", lr=0.0, weight_decay=0.0, schedule="constant", warmup=0, **kwargs)
        require(
            self.features <= MAX_FEATURES, f"There are {self.features:,} features, and the limit is {MAX_FEATURES:,}."
        )
        self._sums = self._no_sums()
        self._points: list[list[float]] = []

    def _no_sums(self) -> Tensor:
        """Of the outer products of `[x, 1]`, which hold the count and the sums too."""
        return torch.zeros(self.features + 1, self.features + 1, dtype=torch.float64, device="cpu")

    def on_train_epoch_start(self) -> None:
        super().on_train_epoch_start()
        self._sums = self._no_sums()

    def step(self, batch: Any) -> tuple[int, dict[str, Tensor]]:
        x = batch[0].flatten(1)
        extended = F.pad(x.cpu().double(), (0, 1), value=1)
        self._sums.addmm_(extended.T, extended)
        return len(x), {"loss": (x - self.net.mean).square().mean()}

    def _solve(self) -> None:
        sums = torch.stack(from_all_processes(self.trainer, self._sums)).sum(0)
        count, mean = sums[-1, -1], sums[-1, :-1] / sums[-1, -1]
        self.net.solve(mean, (sums[:-1, :-1] - count * mean.outer(mean)) / (count - 1).clamp(min=1))

    def on_train_epoch_end(self) -> None:
        self._solve()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        if self.trainer.training and not self.trainer.is_last_batch:  # only a pass under way needs them
            saved.section(checkpoint)["sums"] = torch.stack(from_all_processes(self.trainer, self._sums)).sum(0)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        if self.global_rank == 0:
            self._sums = saved.section(checkpoint).get("sums", self._sums).cpu()

    def start_evaluation(self) -> None:
        super().start_evaluation()
        self._points = []
        if self.trainer.state.fn == "fit" and not self.trainer.sanity_checking:
            self._solve()

    def evaluation_step(self, batch: Any) -> None:
        x, coordinates = batch[0].flatten(1), self(batch[0])
        error, spread = F.mse_loss(self.inverse_transform(coordinates), x), (x - self.net.mean).square().mean()
        self._evaluation.add(len(x), {"loss": error, "spread": spread})
        points = torch.cat([F.pad(coordinates, (0, 1))[:, :2], batch[1][:, None]], 1)
        self._points += points[: POINTS_SHOWN - len(self._points)].tolist()

    def finish_evaluation(self, split: str) -> None:
        means = self._evaluation.means(self.trainer)
        self.log_scores(split, {"explained": 1 - means["loss"] / max(means.pop("spread"), 1e-30)} | means)

    def findings(self) -> dict[str, Any]:
        found = {"shares": self.explained_variance_ratio.tolist(), "points": self._points}
        return {"components": found | {"classes": list(getattr(self.codec, "classes", ()))}} if self._points else {}

    # Using it

    @property
    def explained_variance(self) -> Tensor:
        """The training data's variance along each component."""
        return self.net.variances

    @property
    def explained_variance_ratio(self) -> Tensor:
        """The same as shares of the whole."""
        return self.net.variances / self.net.total_variance.clamp(min=1e-30)

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            return self.net(x)

    def transform(self, inputs: Any) -> Tensor:
        """`(N, K)` coordinates, of raw inputs or of a tensor of encoded ones."""
        with self.evaluating():
            return self(inputs) if torch.is_tensor(inputs) else torch.cat([self(x) for x in self.batches_of(inputs)])

    def inverse_transform(self, coordinates: Tensor) -> Tensor:
        """The `(N, D)` encoded samples that have these coordinates."""
        with torch.no_grad(), torch.autocast(coordinates.device.type, enabled=False):
            return self.net.inverse(coordinates)

    def predict_step(self, batch: Any) -> Tensor:
        return self(batch[0])

    def predict(self, inputs: Any) -> list[list[float]]:
        """Each input's coordinates."""
        return self.transform(inputs).tolist()

    def table(self, names: Sequence[str], answers: Sequence[Any]) -> Iterator[dict[str, Any]]:
        return (
            {"input": name} | {f"pc{i}": value for i, value in enumerate(row, 1)}
            for name, row in zip(names, answers, strict=True)
        )
