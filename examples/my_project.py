"""A network, a LightningModule and a DataModule of your own. docs/reuse.md has the commands that use them."""

from typing import Any

import lightning as L
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

import zoo


class MyNet(zoo.ImageClassifier):
    """Only a network. The zoo brings the loss, the optimizer, the scores and `predict`."""

    def __init__(self, width: int = 64, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        inputs = self.in_channels * self.image_size**2
        self.net = nn.Sequential(nn.Flatten(), nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, self.num_classes))


class MyModule(L.LightningModule):
    """Plain Lightning, which knows nothing of the zoo."""

    def __init__(self, lr: float = 0.1) -> None:
        super().__init__()
        self.net, self.lr = nn.Sequential(nn.Linear(2, 16), nn.ReLU(), nn.Linear(16, 2)), lr

    def training_step(self, batch: list[Tensor]) -> Tensor:
        return F.cross_entropy(self.net(batch[0]), batch[1])

    def validation_step(self, batch: list[Tensor]) -> None:
        self.log("val/loss", self.training_step(batch))

    def test_step(self, batch: list[Tensor]) -> None:
        self.log("test/loss", self.training_step(batch))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), self.lr)


class MyData(L.LightningDataModule):
    """Points, labelled by whether they lie outside the unit circle."""

    def _loader(self, seed: int, shuffle: bool = False) -> DataLoader:
        x = torch.randn(256, 2, generator=torch.Generator().manual_seed(seed))
        return DataLoader(TensorDataset(x, (x.norm(dim=1) > 1).long()), batch_size=32, shuffle=shuffle)

    def train_dataloader(self) -> DataLoader:
        return self._loader(0, shuffle=True)

    def val_dataloader(self) -> DataLoader:
        return self._loader(1)

    def test_dataloader(self) -> DataLoader:
        return self._loader(2)
