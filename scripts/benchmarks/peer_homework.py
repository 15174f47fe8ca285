"""The homework's plain loop over torchvision's ImageFolder: `train|load FOLDER WORKERS EPOCHS`."""

import json
import sys
from itertools import pairwise
from time import perf_counter

import torch
from torch import nn
from torch.utils.data import DataLoader
from torchvision import datasets, transforms


def network() -> nn.Module:
    layers: list[nn.Module] = []
    for before, after in pairwise((3, 64, 128, 256, 512, 512)):
        layers += [nn.Conv2d(before, after, 3, 1, 1), nn.BatchNorm2d(after), nn.ReLU(), nn.MaxPool2d(2)]
    dense = [nn.Linear(8192, 1024), nn.ReLU(), nn.Linear(1024, 512), nn.ReLU(), nn.Linear(512, 11)]
    return nn.Sequential(*layers, nn.Flatten(), *dense)


def main(job: str, folder: str, workers: str, epochs: str) -> dict[str, float]:
    photos = datasets.ImageFolder(folder, transforms.Compose([transforms.Resize((128, 128)), transforms.ToTensor()]))
    loader = DataLoader(photos, 64, shuffle=True, num_workers=int(workers), persistent_workers=workers != "0")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    net = network().to(device)
    optimizer = torch.optim.Adam(net.parameters(), lr=3e-4, weight_decay=1e-5)
    if job == "load":
        next(iter(loader))  # the workers have started by the second epoch
    start = perf_counter()
    for x, y in (batch for _ in range(int(epochs)) for batch in loader):
        if job == "train":
            loss = nn.functional.cross_entropy(net(x.to(device)), y.to(device))
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(net.parameters(), 10)
            optimizer.step()
            loss.item()
    return {"rate": int(epochs) * len(photos) / (perf_counter() - start)}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
