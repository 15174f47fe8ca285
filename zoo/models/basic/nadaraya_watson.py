"""Nadaraya-Watson regression (1964): a mean of the training targets, weighted by nearness. It is attention's ancestor.

`y = Σᵢ softmax(-(w ‖x - xᵢ‖)² / 2) yᵢ`. With w = 0, every target weighs the same.
"""

from typing import Any

import torch
from lightning.pytorch.trainer.states import TrainerFn
from torch import Tensor, nn

from datamodules.errors import choose, require
from zoo.layers.dot_product import masked_softmax
from zoo.tasks import Regressor

MAX_ROWS = 50_000


class KernelPooling(nn.Module):
    """Attention whose `keys` and `values` are the training rows."""

    keys: Tensor
    values: Tensor

    def __init__(self, features: int, w: float) -> None:
        super().__init__()
        self.w = nn.Parameter(torch.tensor(w))
        self.register_buffer("keys", torch.zeros(1, features))
        self.register_buffer("values", torch.zeros(1))

    def weights(self, x: Tensor, y: Tensor | None = None) -> Tensor:
        """`(B, N)`. Given their targets, training rows are left out of their own keys."""
        distances = torch.cdist(x, self.keys, compute_mode="donot_use_mm_for_euclid_dist")
        others = None if y is None else (distances > 0) | (y[:, None] != self.values)
        return masked_softmax(-(self.w * distances).square() / 2, others)

    def forward(self, x: Tensor, y: Tensor | None = None) -> Tensor:
        return self.weights(x, y) @ self.values[:, None]

    def _load_from_state_dict(self, state_dict: dict[str, Tensor], prefix: str, *args: Any) -> None:
        self.keys, self.values = (state_dict[prefix + name].to(self.w, copy=True) for name in ("keys", "values"))
        super()._load_from_state_dict(state_dict, prefix, *args)


class NadarayaWatson(Regressor):
    """Kernel regression, which keeps its training rows.

    Args:
        kernel: average; fixed, a Gaussian of this width; or learned, one whose width starts there.
        width: 1 / w, in the features' units after standardising.
    """

    lr_factor = 100.0

    def __init__(self, kernel: str = "learned", width: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require(width > 0, f"width must be above 0, not {width}.")
        self.learns = choose("kernel", kernel, {"average": False, "fixed": False, "learned": True})
        self.net: Any = KernelPooling(self.features, 0.0 if kernel == "average" else 1 / width)

    def rate_shares(self) -> dict[nn.Module, float]:
        return {self.net: float(self.learns)}

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if stage == TrainerFn.FITTING:
            require(data := self._data, "NadarayaWatson takes its rows from one of `datamodules`.")
            assert data is not None
            rows = data.size("train")
            require(rows <= MAX_ROWS, f"NadarayaWatson keeps at most {MAX_ROWS:,} rows.\nGive --data.train_size.")
            self.net.keys, self.net.values = (
                t.to(self.net.w) for t in data.gatherer("train")(torch.arange(rows), None)
            )

    def step(self, batch: Any) -> tuple[int, dict[str, Tensor]]:
        with torch.autocast(self.device.type, enabled=False):
            return len(batch[1]), self.scores(self.net(*batch).squeeze(1), batch[1])
