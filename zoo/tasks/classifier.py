"""Classification: one label per sample."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, ClassVar, Literal

import torch
import torch.nn.functional as F
from lightning.pytorch.trainer.states import TrainerFn
from torch import Tensor
from torchmetrics import MetricCollection
from torchmetrics.classification import MulticlassAccuracy, MulticlassConfusionMatrix, MulticlassF1Score

from datamodules.errors import require
from zoo.tasks.base import Task
from zoo.tasks.tally import Tally

PREDICT_BATCH = 128


class Classifier(Task):
    """Trains `self.net`, which maps a batch to `(B, K)` logits, by cross-entropy.

    Args:
        num_classes: The number of classes. Taken from the data if not given.
        label_smoothing: The share of each training label that is spread over all classes.
        class_weights: With "balanced", every class weighs the same in the training loss, however rare it is.
    """

    monitor = ("val/accuracy", "max")
    default_sizes: ClassVar[dict[str, int]] = {"num_classes": 10}  # for a model that is built without data
    loss_weights: Tensor | None

    def __init__(
        self,
        num_classes: int | None = None,
        label_smoothing: float = 0.0,
        class_weights: Literal["balanced"] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        K = self.num_classes = self._size("num_classes", num_classes)
        require(K >= 2, f"A classifier needs at least 2 classes, not {K}.")
        require(0 <= label_smoothing < 1, f"label_smoothing is a share from 0 to below 1, not {label_smoothing}.")
        require(class_weights in (None, "balanced"), f"class_weights is 'balanced' or None, not {class_weights!r}.")
        self.label_smoothing = label_smoothing
        self.register_buffer("loss_weights", None, persistent=False)
        self.metrics = MetricCollection(
            {
                "accuracy": MulticlassAccuracy(K, average="micro", validate_args=False),
                "f1": MulticlassF1Score(K, average="macro", validate_args=False),
                "confusion": MulticlassConfusionMatrix(K, validate_args=False),
            },
            compute_groups=False,
        )
        self.top5 = MulticlassAccuracy(K, top_k=min(5, K), average="micro", validate_args=False)
        self._evaluation = Tally()
        self._confusion: list[list[int]] = []

    @classmethod
    def size_names(cls) -> tuple[str, ...]:
        return tuple(cls.default_sizes)

    def _size(self, name: str, given: int | None) -> int:
        size = self.hparams[name] = self.default_sizes[name] if given is None else int(given)
        require(size >= 1, f"{name} must be at least 1, not {size}.")
        return size

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the classes."""
        return getattr(self.codec, "classes", None) or tuple(map(str, range(self.num_classes)))

    # Training

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if stage == TrainerFn.FITTING and self.hparams["class_weights"]:
            data = self.trainer.datamodule  # type: ignore[attr-defined]
            require(hasattr(data, "class_counts"), "Balanced class weights need a DataModule with `class_counts()`.")
            counts = torch.as_tensor(data.class_counts())
            self.loss_weights = torch.where(counts > 0, counts.sum() / (counts.count_nonzero() * counts), 0)

    def step(self, batch: tuple[Tensor, Tensor]) -> tuple[int, dict[str, Tensor]]:
        x, y = batch  # y holds labels, or after mixup (B, K) probabilities
        logits = self(x)
        if self.loss_weights is None:
            loss = F.cross_entropy(logits, y, label_smoothing=self.label_smoothing)
        else:  # torch would divide by the batch's own weights, which undoes the balance in small batches
            loss = F.cross_entropy(logits, y, self.loss_weights, label_smoothing=self.label_smoothing, reduction="sum")
            loss = loss / len(y)
        hits = logits.argmax(1) == (y if y.ndim == 1 else y.argmax(1))
        return len(y), {"loss": loss, "accuracy": hits.mean(dtype=torch.float32)}

    # Validation and testing

    def on_validation_epoch_start(self) -> None:
        self.start_evaluation()

    def on_test_epoch_start(self) -> None:
        self.start_evaluation()

    def validation_step(self, batch: tuple[Tensor, Tensor]) -> None:
        self.evaluate(batch[0], batch[1], self(batch[0]).float())

    def test_step(self, batch: tuple[Tensor, Tensor]) -> None:
        self.evaluate(batch[0], batch[1], self(batch[0]).float())

    def on_validation_epoch_end(self) -> None:
        self.finish_evaluation("val")

    def on_test_epoch_end(self) -> None:
        self.finish_evaluation("test")

    def start_evaluation(self) -> None:
        """Forget the last pass."""
        self.metrics.reset()
        self.top5.reset()
        self._evaluation = Tally()

    def evaluate(self, x: Any, y: Tensor, logits: Tensor) -> None:
        """Count one batch. The loss is plain cross-entropy, so that it compares across training options."""
        self.metrics.update(logits.argmax(1), y)
        self.top5.update(logits, y)
        self._evaluation.add(len(y), {"loss": F.cross_entropy(logits, y)})

    def finish_evaluation(self, split: str) -> None:
        """Log the scores over all batches and processes."""
        scores: dict[str, Any] = self.metrics.compute() | {"top5": self.top5.compute()}
        scores |= self._evaluation.means(self.trainer)
        self._confusion = scores.pop("confusion").tolist()
        for name, score in scores.items():
            self.log(f"{split}/{name}", score, prog_bar=name in ("loss", "accuracy"))

    def findings(self) -> dict[str, Any]:
        return {"confusion": {"classes": list(self.classes), "counts": self._confusion}}

    # Prediction

    def predict_step(self, batch: Any) -> Tensor:
        return self(batch if isinstance(batch, Tensor) else batch[0]).argmax(1)

    def encode(self, inputs: list[Any]) -> Tensor:
        """One batch of the network's input from raw inputs."""
        raise NotImplementedError

    def probabilities(self, inputs: Iterable[Any]) -> Tensor:
        """`(N, K)` class probabilities for raw inputs, computed batch by batch in evaluation mode."""
        modes = {module: module.training for module in self.modules()}
        self.eval()
        try:
            with torch.no_grad():
                logits = [self(self.encode(chunk).to(self.device)).cpu() for chunk in _chunks(inputs)]
        finally:
            for module, mode in modes.items():
                module.training = mode
        return torch.cat([torch.empty(0, self.num_classes), *logits]).softmax(1)

    def predict(self, inputs: Iterable[Any]) -> list[str]:
        """The name of the likeliest class for each raw input."""
        return [self.classes[label] for label in self.probabilities(inputs).argmax(1).tolist()]


def _chunks(inputs: Iterable[Any]) -> Iterator[list[Any]]:
    require(isinstance(inputs, Iterable) and not isinstance(inputs, str), f"Give a list of inputs: [{inputs!r}].")
    stream = iter(inputs)
    return iter(lambda: list(islice(stream, PREDICT_BATCH)), [])
