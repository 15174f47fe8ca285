"""Lightning as its tutorials write it: per-sample transforms, a DataLoader, and logging on every step."""

import argparse
import json
import tempfile
from pathlib import Path
from time import perf_counter
from typing import Any

import lightning as L
import torch
import torch.nn.functional as F
import torchmetrics
import torchvision
from torch import nn
from torch.utils.data import DataLoader, Subset, random_split
from torchvision import transforms

from datamodules.storage import data_dir


def network(name: str) -> nn.Module:
    if name == "MLP":
        return nn.Sequential(nn.Flatten(), nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))
    if name == "LeNet":
        layers: list[nn.Module] = []
        for conv in (nn.Conv2d(1, 6, 5, padding=2), nn.Conv2d(6, 16, 5)):
            layers += [conv, nn.Sigmoid(), nn.AvgPool2d(2)]
        dense = [nn.Linear(400, 120), nn.Sigmoid(), nn.Linear(120, 84), nn.Sigmoid(), nn.Linear(84, 10)]
        return nn.Sequential(*layers, nn.Flatten(), *dense)
    if name == "ResNet":
        resnet = torchvision.models.resnet18(num_classes=10)
        resnet.conv1 = nn.Conv2d(1, 64, 7, 2, 3, bias=False)
        return resnet
    library, _, model = name.partition("/")
    if library == "timm":
        import timm

        return timm.create_model(model, num_classes=10)
    bare = {"aux_logits": False, "init_weights": False} if model in ("googlenet", "inception_v3") else {}
    return torchvision.models.get_model(model, num_classes=10, **bare)


class Tutorial(L.LightningModule):
    def __init__(self, name: str, lr: float) -> None:
        super().__init__()
        self.net, self.lr = network(name), lr
        self.accuracies = nn.ModuleList(torchmetrics.Accuracy("multiclass", num_classes=10) for _ in range(2))

    def step(self, batch: Any, split: str) -> torch.Tensor:
        x, y = batch
        logits = self.net(x)
        loss, accuracy = F.cross_entropy(logits, y), self.accuracies[split == "val"]
        accuracy(logits, y)
        self.log(f"{split}_loss", loss, prog_bar=True)
        self.log(f"{split}_acc", accuracy, prog_bar=True)  # type: ignore[arg-type]
        return loss

    def training_step(self, batch: Any) -> torch.Tensor:
        return self.step(batch, "train")

    def validation_step(self, batch: Any) -> None:
        self.step(batch, "val")

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), lr=self.lr)

    def on_train_start(self) -> None:
        self.start = perf_counter()

    def elapsed(self) -> float:
        torch.get_device_module(self.device).synchronize()
        return perf_counter() - self.start

    def on_train_batch_end(self, *_: Any) -> None:
        if self.global_step == 1:
            self.first = self.elapsed()

    def on_train_epoch_end(self) -> None:
        self.seconds = self.elapsed()


def main() -> dict[str, float]:
    parser = argparse.ArgumentParser()
    parser.add_argument("model")
    parser.add_argument("--data", default="FashionMNIST")
    parser.add_argument("--lr", type=float, default=0.1)
    parser.add_argument("--validate", action="store_true")
    for name, default in {"size": 28, "batch": 256, "epochs": 1, "samples": 55000, "workers": 0, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    L.seed_everything(options.seed)
    steps = [*([transforms.Resize((options.size, options.size))] if options.size != 28 else []), transforms.ToTensor()]
    if Path(options.data).is_dir():
        train = val = torchvision.datasets.ImageFolder(options.data, transforms.Compose(steps))
    else:
        images = getattr(torchvision.datasets, options.data)(data_dir(), transform=transforms.Compose(steps))
        train, val = random_split(images, [55000, 5000])
    shared = {
        "num_workers": options.workers,
        "persistent_workers": options.workers > 0,
        "pin_memory": torch.cuda.is_available(),
    }
    train_loader = DataLoader(Subset(train, range(options.samples)), options.batch, shuffle=True, **shared)
    val_loader = DataLoader(val, 512, **shared) if options.validate else None
    model = Tutorial(options.model, options.lr)
    with tempfile.TemporaryDirectory() as folder:
        trainer = L.Trainer(max_epochs=options.epochs, devices=1, default_root_dir=folder, enable_progress_bar=False)
        trainer.fit(model, train_loader, val_loader)
    samples = options.epochs * options.samples
    return {"rate": samples / model.seconds, "steady": (samples - options.batch) / (model.seconds - model.first)}


if __name__ == "__main__":
    print(json.dumps(main()))
