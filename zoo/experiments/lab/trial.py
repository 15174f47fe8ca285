"""What a study's measurement is given."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch

from zoo.reports.comparison import Comparison
from zoo.runs.lightning_cli import ZooCLI
from zoo.runs.loading import for_inference


@dataclass(frozen=True)
class Trial:
    """One seed, with which torch has been seeded, and the sweep that the measurement is `of`."""

    seed: int
    quick: bool
    sweep: Comparison | None = None

    def trained(self) -> Iterator[tuple[str, Any, Any]]:
        """Each arm's name, its last weights in evaluation mode on the CPU, and its data."""
        assert self.sweep is not None
        for arm in self.sweep.arms:
            cli = ZooCLI("validate", [f"--ckpt_path={arm.runs[self.seed].checkpoint('last')}"])
            model = for_inference(cli).eval().requires_grad_(False)
            cli.datamodule.adopt(model.codec)
            yield arm.name, model, cli.datamodule


def grid(extent: tuple[float, float, float, float], side: int = 60) -> torch.Tensor:
    """`(side, side, 2)` points, in rows from the bottom, for a map over `(left, right, bottom, top)`."""
    xs, ys = torch.linspace(*extent[:2], side), torch.linspace(*extent[2:], side)
    return torch.stack(torch.meshgrid(xs, ys, indexing="xy"), 2)
