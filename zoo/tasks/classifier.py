"""Classification: one label per sample."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import torch
import torch.nn.functional as F
from lightning.pytorch.trainer.states import TrainerFn
from torch import Tensor
from torchmetrics import MetricCollection
from torchmetrics.classification import MulticlassAccuracy, MulticlassConfusionMatrix, MulticlassF1Score

from datamodules.errors import UserError, require
from zoo.tasks.mistakes import Mistakes
from zoo.tasks.scored import Scored, chunks_of
from zoo.tasks.transfer import head_of, rebuilt

if TYPE_CHECKING:
    from typing_extensions import Self


class Classifier(Scored):
    """Trains `self.net`, which maps a batch to `(B, K)` logits, by cross-entropy.

    Args:
        num_classes: The number of classes. Taken from the data if not given.
        label_smoothing: The share of each training label that is spread over all classes.
        class_weights: With "balanced", every class weighs the same in the training loss, however rare it is.
    """

    monitor = ("val/accuracy", "max")
    default_sizes: ClassVar[dict[str, int]] = {"num_classes": 10}
    no_answer: ClassVar[str] = ""  # where no class has a chance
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
        self._confusion = torch.zeros(0, 0)
        self.mistakes = Mistakes()  # a subclass adds to them what it can show
        self._tta = False
        self._partners: tuple[Classifier, ...] = ()

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the classes."""
        return getattr(self.codec, "classes", None) or tuple(map(str, range(self.num_classes)))

    # Reuse

    def embed(self, *inputs: Any) -> Tensor:
        """The features that the head turns into logits, for what `forward` takes."""
        seen: list[Tensor] = []
        with head_of(self).register_forward_pre_hook(lambda _, given: seen.append(given[0])):
            self(*inputs)
        return seen[-1]

    def with_head(self, classes: Sequence[str], **options: Any) -> "Self":
        """A copy with a new head for these classes, and with any other options."""
        require(not self.codec or self.codec.answers, f"{type(self).__name__}'s classes are always the same.")
        codec = self.codec and replace(self.codec, classes=tuple(classes))  # type: ignore[call-arg]
        return rebuilt(self, codec, True, num_classes=len(classes), **options)

    # Training

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if stage == TrainerFn.FITTING and self.hparams["class_weights"]:
            data = self.trainer.datamodule  # type: ignore[attr-defined]
            require(hasattr(data, "class_counts"), "Balanced class weights need a DataModule with `class_counts()`.")
            counts = torch.as_tensor(data.class_counts())
            self.loss_weights = torch.where(counts > 0, counts.sum() / (counts.count_nonzero() * counts), 0)

    def step(self, batch: tuple[Tensor, Tensor]) -> tuple[int, dict[str, Tensor]]:
        x, y = batch
        return len(y), self.scores(self(x), y)

    def scores(self, logits: Tensor, y: Tensor) -> dict[str, Tensor]:
        """The training loss and accuracy. `y` holds labels, or after mixup `(B, K)` probabilities."""
        if self.loss_weights is None:
            loss = F.cross_entropy(logits, y, label_smoothing=self.label_smoothing)
        else:  # torch would divide by the batch's own weights, which undoes the balance in small batches
            loss = F.cross_entropy(logits, y, self.loss_weights, label_smoothing=self.label_smoothing, reduction="sum")
            loss = loss / len(y)
        hits = logits.argmax(1) == (y if y.ndim == 1 else y.argmax(1))
        return {"loss": loss, "accuracy": hits.mean(dtype=torch.float32)}

    # Validation and testing

    def start_evaluation(self) -> None:
        super().start_evaluation()
        self.metrics.reset()
        self.top5.reset()
        self.mistakes.clear()

    def evaluation_step(self, batch: tuple[Tensor, Tensor]) -> None:
        self.evaluate(batch[0], batch[1], self.infer(batch[0]))

    def evaluate(self, x: Any, y: Tensor, logits: Tensor) -> None:
        """Count one batch. The loss is plain cross-entropy, so that it compares across training options."""
        self.metrics.update(logits.argmax(1), y)
        self.top5.update(logits, y)
        self._evaluation.add(len(y), {"loss": F.cross_entropy(logits, y)})

    def finish_evaluation(self, split: str) -> None:
        scores: dict[str, Any] = self.metrics.compute() | {"top5": self.top5.compute()}
        scores |= self._evaluation.means(self.trainer)
        self._confusion = scores.pop("confusion").cpu()
        self.mistakes.pool(self.trainer)
        self.log_scores(split, scores)

    def findings(self) -> dict[str, Any]:
        return {"confusion": {"classes": list(self.classes), "counts": self._confusion.tolist()}}

    def wrong_texts(self) -> dict[str, Any]:
        """The finding for mistakes whose samples are shown as text."""
        rows = [{"text": each.sample} | each.describe(self.classes) for each in self.mistakes]
        return {"wrong_texts": rows} if rows else {}

    # Averaging

    def average(self, tta: bool = False, partners: Sequence["Classifier"] = ()) -> "Self":
        """From now on, evaluate and predict with a mean of probabilities.

        Args:
            tta: Over several views of each input (test-time augmentation).
            partners: Over this model and these, which must take the same input and have the same classes.
        """
        for partner in partners:
            require(
                self.codec and getattr(partner, "codec", None) and self.codec.is_like(partner.codec),
                f"{type(self).__name__} cannot be averaged with this {type(partner).__name__}: they differ in their "
                "classes or in the size or cropping of their input.",
            )
        self._tta, self._partners = tta, tuple(partner.eval() for partner in partners)
        return self

    def views(self, x: Tensor) -> list[Tensor]:
        """The logits for each of the views that test-time augmentation averages."""
        raise UserError(f"{type(self).__name__} has no test-time augmentation.")

    def infer(self, x: Tensor) -> Tensor:
        """The `(B, K)` logits by which the model is scored and predicts."""
        if not (self._tta or self._partners):
            return self(x).float()
        logits: list[Tensor] = []
        for model in (self, *self._partners):
            own = x if model is self or not model.codec else model.codec.recode(x, self.codec)
            logits += model.to(x.device).views(own) if self._tta else [model.to(x.device)(own)]
        return (torch.stack(logits).float().log_softmax(-1).logsumexp(0)).log_softmax(-1)

    # Prediction

    def predict_step(self, batch: Any) -> Tensor:
        return self.infer(batch if isinstance(batch, Tensor) else batch[0]).argmax(1)

    def encode(self, inputs: list[Any]) -> Tensor:
        """One batch of the network's input from raw inputs."""
        raise NotImplementedError

    def probabilities(self, inputs: Iterable[Any]) -> Tensor:
        """`(N, K)` class probabilities for raw inputs, computed batch by batch in evaluation mode."""
        return torch.cat([torch.empty(0, self.num_classes), *self._probabilities(inputs)])

    def _probabilities(self, inputs: Iterable[Any]) -> Iterator[Tensor]:
        for chunk in chunks_of(inputs):
            with self.evaluating():
                probabilities = self.chances(self.encode(chunk).to(self.device)).cpu()
            yield probabilities

    def chances(self, x: Tensor) -> Tensor:
        """`(B, K)` probabilities for a batch of the network's input."""
        return self.infer(x).softmax(1)

    def predict(self, inputs: Iterable[Any], probabilities: bool = False) -> list[Any]:
        """The name of the likeliest class for each raw input; or with `probabilities`, a dict of every class's."""
        return [answer for chances in self._probabilities(inputs) for answer in self.answers(chances, probabilities)]

    def answers(self, chances: Tensor, probabilities: bool) -> list[Any]:
        """What `predict` says for each row of `(N, K)` probabilities."""
        if probabilities:
            return [dict(zip(self.classes, row, strict=True)) for row in chances.tolist()]
        best = (each.tolist() for each in chances.max(1))
        return [self.classes[label] if chance else self.no_answer for chance, label in zip(*best, strict=True)]

    def likeliest(self, chances: Mapping[str, float]) -> str:
        """The answer that a dict of probabilities stands for."""
        return max(chances, key=chances.__getitem__) if any(chances.values()) else self.no_answer
