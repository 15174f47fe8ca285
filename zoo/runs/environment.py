"""The versions and hardware that a summary records."""

import platform
from functools import cache
from importlib.metadata import version
from typing import Any

import lightning as L
import torch


@cache
def versions() -> dict[str, str]:
    """Of Python and of the packages that decide a result."""
    packages = {"zoo": version("lightning-zoo"), "torch": str(torch.__version__), "lightning": L.__version__}
    return {f"version/{name}": number for name, number in {"python": platform.python_version(), **packages}.items()}


def device_name(device: torch.device) -> str:
    """The make of a GPU, or of the processor with its vector instructions."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type != "cpu":
        return device.type
    name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    return f"{name} ({torch.backends.cpu.get_cpu_capability()})"


def environment(trainer: L.Trainer) -> dict[str, Any]:
    """The model's size, the hardware and the versions."""
    return {
        "model/parameters": sum(parameter.numel() for parameter in trainer.lightning_module.parameters()),
        "hardware/device": device_name(trainer.strategy.root_device),
        "hardware/processes": trainer.world_size,
        "hardware/threads": torch.get_num_threads(),
        "hardware/precision": str(trainer.precision),
        **versions(),
    }
