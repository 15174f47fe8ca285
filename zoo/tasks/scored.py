"""Tasks that take their sizes from the data, and score validation and test alike."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, ClassVar

from datamodules.errors import require
from zoo.tasks.base import Task
from zoo.tasks.tally import Tally

PREDICT_BATCH = 64


class Scored(Task):
    """A subclass counts each batch in `evaluation_step`, and logs its scores in `finish_evaluation`."""

    default_sizes: ClassVar[dict[str, int]] = {}  # for a model that is built without data

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._evaluation = Tally()

    @classmethod
    def size_names(cls) -> tuple[str, ...]:
        return tuple(cls.default_sizes)

    def _size(self, name: str, given: int | None) -> int:
        size = self.hparams[name] = self.default_sizes[name] if given is None else int(given)
        require(size >= 1, f"{name} must be at least 1, not {size}.")
        return size

    def start_evaluation(self) -> None:
        """Forget the last pass."""
        self._evaluation = Tally()

    def evaluation_step(self, batch: Any) -> None:
        """Count one batch, without a word to the other processes."""
        raise NotImplementedError

    def finish_evaluation(self, split: str) -> None:
        """Log the scores over all batches and processes."""
        raise NotImplementedError

    def log_scores(self, split: str, scores: Mapping[str, Any]) -> None:
        """Log a split's scores, and show the loss and the one that picks the best checkpoint."""
        for name, score in scores.items():
            self.log(f"{split}/{name}", score, prog_bar=name == "loss" or f"val/{name}" == self.monitor[0])

    def on_validation_epoch_start(self) -> None:
        self.start_evaluation()

    def on_test_epoch_start(self) -> None:
        self.start_evaluation()

    def validation_step(self, batch: Any) -> None:
        self.evaluation_step(batch)

    def test_step(self, batch: Any) -> None:
        self.evaluation_step(batch)

    def on_validation_epoch_end(self) -> None:
        self.finish_evaluation("val")

    def on_test_epoch_end(self) -> None:
        self.finish_evaluation("test")


def chunks_of(inputs: Iterable[Any], size: int = PREDICT_BATCH) -> Iterator[list[Any]]:
    """The raw inputs of `predict`, a batch at a time."""
    require(isinstance(inputs, Iterable) and not isinstance(inputs, str), f"Give a list of inputs: [{inputs!r}].")
    stream = iter(inputs)
    return iter(lambda: list(islice(stream, size)), [])
