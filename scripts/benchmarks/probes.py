"""The machine's limits, and other measurements that need no peer: `FUNCTION ARGUMENT...`."""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from time import perf_counter
from typing import Any

import psutil
import torch
import torch.nn.functional as F
from torch.utils.flop_counter import FlopCounterMode

import datamodules
import zoo
from zoo.cli.process import prepare_process
from zoo.runs.environment import device_name

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def seconds_per_call(work: Callable[[], object], calls: int) -> float:
    """The best of five stretches."""
    times = []
    for _ in range(5):
        start = perf_counter()
        for _ in range(calls):
            work()
        torch.get_device_module(DEVICE).synchronize()
        times.append((perf_counter() - start) / calls)
    return min(times)


def machine() -> dict[str, Any]:
    """The rate of a large matrix product in the precision that training uses, by the faster of torch's libraries."""
    side, dtype = (8192, torch.bfloat16) if DEVICE.type == "cuda" else (2048, torch.float32)
    matrix = torch.randn(side, side, device=DEVICE, dtype=dtype)
    forms = [matrix, matrix.to_mkldnn()] if matrix.is_cpu and torch.backends.mkldnn.is_available() else [matrix]
    fastest = min(seconds_per_call(lambda m=m: F.linear(m, m), 5) for m in forms)  # type: ignore[misc]
    about = {"device": device_name(DEVICE), "threads": torch.get_num_threads(), "torch": torch.__version__}
    return about | {"gpu": matrix.is_cuda, "limit": round(2 * side**3 / fastest)}


def network(model: str, size: int | str, channels: int = 1, **options: Any) -> torch.nn.Module:
    return getattr(zoo, model)(num_classes=10, in_channels=channels, image_size=int(size), **options).net


def flops(model: str, size: str, channels: str = "1", options: str = "{}") -> dict[str, Any]:
    """Of one sample's forward and backward pass."""
    with torch.device("meta"):
        net, x = (
            network(model, size, int(channels), **json.loads(options)),
            torch.randn(2, int(channels), *[int(size)] * 2),
        )
    with FlopCounterMode(display=False) as counter:
        net(x).sum().backward()
    return {"flops": counter.get_total_flops() / 2}


def bare(model: str, size: str, batch: str) -> dict[str, Any]:
    """Our network in a loop over one ready batch: no loading, no Lightning, no logging."""
    prepare_process()
    net = network(model, size).to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    x = torch.randn(int(batch), 1, int(size), int(size), device=DEVICE)
    y = torch.randint(10, (len(x),), device=DEVICE)
    optimizer = torch.optim.SGD(net.parameters(), 0.01, fused=True)

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, enabled=x.is_cuda):
            loss = F.cross_entropy(net(x), y)
        loss.backward()
        optimizer.step()

    return {"rate": len(x) / seconds_per_call(step, 100)}


def cifar_memory() -> dict[str, Any]:
    """Resident memory before CIFAR-10 is decoded, cached and read through, split by split."""
    for _ in datamodules.Digits(crop=1, flip=True).train_dataloader():  # loads the code that batches need
        pass
    before = psutil.Process().memory_info().rss
    with tempfile.TemporaryDirectory() as os.environ["ZOO_CACHE_DIR"]:
        data = datamodules.CIFAR10(crop=4, flip=True)
        loaders: list[Any] = [data.train_dataloader(), data.val_dataloader(), data.test_dataloader()]
        samples = sum(len(y) for loader in loaders for _, y in loader)
    return {"before": before, "samples": samples}


def photo_batches(path: str) -> dict[str, Any]:
    """ImageFolder's batches alone, at 128 pixels: the first epoch with its decoding, then the later ones."""
    prepare_process()
    with tempfile.TemporaryDirectory() as os.environ["ZOO_CACHE_DIR"]:
        start = perf_counter()
        loader = datamodules.ImageFolder(
            path, batch_size=64, image_size=128, val_size=0, test_size=0
        ).train_dataloader()
        photos = sum(len(y) for _, y in loader)
        first = perf_counter() - start
        start = perf_counter()
        photos_later = sum(len(y) for _ in range(3) for _, y in loader)
    return {"first": photos / first, "rate": photos_later / (perf_counter() - start)}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:])))
