"""torchvision's ResNet-18 over a DataLoader of photos: `FOLDER WORKERS`."""

import json
import sys
from time import perf_counter

import torch
from torch.utils.data import DataLoader
from torchvision import datasets, models, transforms


@torch.inference_mode()
def main(folder: str, workers: str) -> dict[str, float]:
    steps = [transforms.Resize((224, 224)), transforms.ToTensor(), transforms.Normalize([0.5] * 3, [0.25] * 3)]
    photos = datasets.ImageFolder(folder, transforms.Compose(steps))
    device = "cuda" if torch.cuda.is_available() else "cpu"
    net, start = models.resnet18(num_classes=10).eval().to(device), perf_counter()
    loader = DataLoader(photos, 64, num_workers=int(workers))
    labels = [label for x, _ in loader for label in net(x.to(device)).argmax(1).tolist()]
    return {"rate": len(labels) / (perf_counter() - start)}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
