"""d2l's own Trainer, models and data, with plotting off: `MODEL EPOCHS [validate]`."""

import json
import subprocess
import sys
from time import perf_counter
from typing import Any

import torch

import datamodules
from datamodules.storage import cache_dir, data_dir


def import_d2l() -> Any:
    """d2l pins old libraries, so it goes into a side folder without them."""
    side = cache_dir() / "benchmark-peers"
    if not (side / "d2l").exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--target", str(side)]
        subprocess.run([*install, "ipython", "matplotlib-inline"], check=True)
        subprocess.run([*install, "--no-deps", "d2l==1.0.3"], check=True)
    sys.path.append(str(side))
    from d2l import torch as d2l

    return d2l


def main(name: str, epochs: str, validate: str = "") -> dict[str, float]:
    d2l = import_d2l()
    for split in ("train", "test"):
        datamodules.FashionMNIST().size(split)  # downloads into torchvision's layout
    d2l.DataModule.__init__.__defaults__ = (str(data_dir()), 4)
    d2l.Module.plot = lambda *_, **__: None
    data = d2l.FashionMNIST(batch_size=256, resize=(96, 96) if name == "ResNet" else (28, 28))
    if name == "LeNet":
        model = d2l.LeNet(lr=0.9)  # the rate of the book's ten-epoch result
        model.apply_init([torch.zeros(1, 1, 28, 28)], d2l.init_cnn)
    elif name == "ResNet":  # the package has the book's block, but not its network
        nn, strides = torch.nn, {64: 1, 128: 2, 256: 2, 512: 2}
        stem: list[Any] = [nn.LazyConv2d(64, 7, 2, 3), nn.LazyBatchNorm2d(), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
        blocks = [d2l.Residual(width, step > 1, step) for width, first in strides.items() for step in (first, 1)]
        model, head = d2l.Classifier(), [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.LazyLinear(10)]
        model.lr, model.net = 0.01, nn.Sequential(*stem, *blocks, *head)
        model.apply_init([torch.zeros(2, 1, 96, 96)], d2l.init_cnn)
    else:  # the package lacks the book's MLP
        model, nn = d2l.Classifier(), torch.nn
        model.lr, model.net = 0.1, nn.Sequential(nn.Flatten(), nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))
    test_batches = data.val_dataloader()
    if not validate:
        data.val_dataloader = lambda: None
    trainer = d2l.Trainer(max_epochs=int(epochs), num_gpus=1)
    start = perf_counter()
    trainer.fit(model, data)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    seconds = perf_counter() - start
    with torch.no_grad():
        hits = sum(int((model(x).argmax(1) == y).sum()) for x, y in map(trainer.prepare_batch, test_batches))
    return {"seconds": seconds, "rate": int(epochs) * len(data.train) / seconds, "test/accuracy": hits / len(data.val)}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
