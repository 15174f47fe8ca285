"""What a user might write: classes that know nothing of the zoo."""

import os
import signal

import lightning as L
import torch
import torch.nn.functional as F
from sklearn.datasets import load_digits
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Plain(L.LightningModule):
    def __init__(self, lr: float = 0.05, norm: bool = False, dropout: float = 0.0, decay: float = 1.0):
        super().__init__()
        self.save_hyperparameters()
        self.first, self.last = nn.Linear(64, 16), nn.Linear(16, 10)
        self.norm = nn.BatchNorm1d(16) if norm else nn.Identity()
        self.act, self.dropout = nn.Tanh(), nn.Dropout(dropout)

    def forward(self, x):
        return self.last(self.dropout(self.act(self.norm(self.first(x.flatten(1))))))

    def training_step(self, batch, batch_idx):
        loss = F.cross_entropy(self(batch[0]), batch[1])
        self.log("train_loss", loss, on_epoch=True, on_step=False)
        return loss

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", F.cross_entropy(self(batch[0]), batch[1]))

    def test_step(self, batch, batch_idx):
        self.log("test_loss", F.cross_entropy(self(batch[0]), batch[1]))

    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), self.hparams.lr)
        scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, self.hparams.decay)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}


class Manual(Plain):
    def __init__(self, lr: float = 0.05):
        super().__init__(lr)
        self.automatic_optimization = False

    def training_step(self, batch, batch_idx):
        self.optimizers().zero_grad()
        self.manual_backward(super().training_step(batch, batch_idx))
        self.optimizers().step()


def digits(start=0, stop=200):
    x, y = load_digits(return_X_y=True)
    return TensorDataset(torch.tensor(x[start:stop] / 16, dtype=torch.float32), torch.tensor(y[start:stop]))


class PlainData(L.LightningDataModule):
    def __init__(self, batch_size: int = 20):
        super().__init__()
        self.batch_size = batch_size

    def train_dataloader(self):
        return DataLoader(digits(), self.batch_size, shuffle=True)

    def val_dataloader(self):
        return DataLoader(digits(200, 300), 50)

    def test_dataloader(self):
        return DataLoader(digits(300, 400), 50)


class SignalAt(L.Callback):
    """Signals its own process in the middle of an update."""

    def __init__(self, step: int, name: str = "SIGTERM"):
        self.step, self.name = step, name

    def on_train_start(self, trainer, pl_module):
        self.resumed = trainer.ckpt_path is not None

    def on_after_backward(self, trainer, pl_module):
        if trainer.global_step == self.step and trainer.is_global_zero and not self.resumed:
            os.kill(os.getpid(), getattr(signal, self.name))


class KillWhileSaving(L.Callback):
    """Dies when half of the second epoch's first checkpoint is written."""

    def on_train_epoch_start(self, trainer, pl_module):
        def half(checkpoint, file):
            file.write(b"PK" * 1000)
            file.flush()
            os.kill(os.getpid(), signal.SIGKILL)

        if trainer.current_epoch == 1:
            torch.save = half
