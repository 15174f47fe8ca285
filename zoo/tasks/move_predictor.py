"""Predicting the next move in a game of Go."""

from typing import Any, ClassVar

import torch
from torch import Tensor

from datamodules.errors import require
from datamodules.go.codec import OPPONENT, OWN, POINTS, SENSIBLE, GoCodec, symmetries
from zoo.tasks.classifier import Classifier

POSITIONS_SHOWN, MOVES_SHOWN = 3, 8


class MovePredictor(Classifier):
    """A classifier of `(B, 48, 19, 19)` positions into 361 points.

    `predict` takes SGF files or text. It gives a legal move, such as Q16, for the position at the end of each game, and
    `pass` where only own eyes are left.
    """

    codec_type = GoCodec
    default_sizes: ClassVar[dict[str, int]] = {"num_classes": POINTS}
    default_epochs, no_answer = 3, "pass"

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require(self.num_classes == POINTS, f"The board has {POINTS} points, not {self.num_classes}.")
        self.codec: GoCodec = GoCodec()
        self._boards: list[dict[str, Any]] = []

    def encode(self, inputs: list[Any]) -> Tensor:
        return self.codec.read(inputs)

    def views(self, x: Tensor) -> list[Tensor]:
        """The board's eight symmetries, each turned back."""
        points = x.flatten(2)
        return [self(points[:, :, order].view_as(x))[:, order.argsort()] for order in symmetries().to(x.device)]

    def chances(self, x: Tensor) -> Tensor:
        """Shared among the legal moves that fill no own eye. Where there is none, all are zero."""
        return self.infer(x).masked_fill(x[:, SENSIBLE].flatten(1) == 0, -torch.inf).softmax(1).nan_to_num()

    def start_evaluation(self) -> None:
        super().start_evaluation()
        self._boards = []

    def evaluate(self, x: Tensor, y: Tensor, logits: Tensor) -> None:
        super().evaluate(x, y, logits)
        if self._boards:
            return
        for row in sorted({min(len(y) - 1, 30 + 45 * i) for i in range(POSITIONS_SHOWN)}):  # along the first game
            chances, points = logits[row].softmax(0).topk(MOVES_SHOWN)
            own, opponent = (x[row, plane].flatten().nonzero()[:, 0].tolist() for plane in (OWN, OPPONENT))
            moves = list(zip(points.tolist(), chances.tolist(), strict=True))
            self._boards.append({"own": own, "opponent": opponent, "moves": moves, "played": int(y[row])})

    def findings(self) -> dict[str, Any]:
        return {"boards": self._boards}
