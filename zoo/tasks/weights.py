"""Finding pretrained weights, and the preprocessing that they were trained with."""

import json
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
import torchvision
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from datamodules.errors import UserError, require, unknown

IMAGENET = {
    "size": 224,
    "crop": 0.875,
    "interpolation": "bilinear",
    "mean": (0.485, 0.456, 0.406),
    "std": (0.229, 0.224, 0.225),
}
HUB_FILES = ("config.json", "preprocessor_config.json", "model.safetensors")


@dataclass(frozen=True)
class Weights:
    """Pretrained weights, which are read only when `tensors` is called."""

    name: str
    tensors: Callable[[], dict[str, Tensor]]
    preprocessing: dict[str, Any]  # fields of an ImageCodec
    config: dict[str, Any]  # the publisher's config.json


def find_weights(name: str) -> Weights:
    """A local file or folder, `torchvision:NAME`, or `OWNER/NAME` on Hugging Face."""
    if name.startswith("torchvision:"):
        return _from_torchvision(name)
    path = Path(name).expanduser()
    if not path.exists():
        require(
            name.count("/") == 1 and path.suffix not in (".safetensors", ".pt", ".pth", ".bin", ".ckpt"),
            f"There are no weights at {name}.\n"
            "Give a file, a folder, a Hugging Face name such as timm/resnet18.a1_in1k, or torchvision:resnet18.",
        )
        path = download(name, HUB_FILES)
    file = path / "model.safetensors" if path.is_dir() else path
    require(file.exists(), f"{name} holds no model.safetensors.\nGive the file of weights itself.")
    config, processor = (read_json(file.with_name(each)) for each in HUB_FILES[:2])
    return Weights(name, partial(read_tensors, file), IMAGENET | _of_timm(config) | _of_transformers(processor), config)


@cache
def download(name: str, files: tuple[str, ...]) -> Path:
    """A folder with those of the files that a model on Hugging Face has."""
    from huggingface_hub import snapshot_download  # loads an HTTP client that most runs do not need

    try:
        return Path(snapshot_download(name, allow_patterns=list(files)))
    except (OSError, ValueError) as error:
        raise UserError(
            f"{name} is no local file, and Hugging Face does not give it: {str(error).splitlines()[0][:200]}\n"
            "Check the name and the connection, or download the model's folder and give its path."
        ) from error


def _from_torchvision(name: str) -> Weights:
    model, known = name.partition(":")[2], torchvision.models.list_models(torchvision.models)
    if model not in known:
        raise unknown("torchvision model", model, known)
    published = torchvision.models.get_model_weights(model)["DEFAULT"]
    steps = published.transforms()

    def tensors() -> dict[str, Tensor]:
        try:
            return published.get_state_dict(check_hash=True, weights_only=True)
        except (OSError, RuntimeError) as error:
            raise UserError(f"Cannot fetch {published.url}: {error}.\nDownload it, and give the file.") from error

    size = steps.crop_size[0]
    framing = {"size": size, "crop": size / steps.resize_size[0], "interpolation": steps.interpolation.value}
    return Weights(name, tensors, IMAGENET | framing, {})


def read_tensors(file: Path) -> dict[str, Tensor]:
    """A state_dict, as safetensors or torch saved it."""
    try:
        tensors = load_file(file) if file.suffix == ".safetensors" else torch.load(file, "cpu", weights_only=True)
    except (SafetensorError, pickle.UnpicklingError, RuntimeError, OSError, EOFError, LookupError) as error:
        raise UserError(f"Cannot read {file}: it is damaged, or holds more than tensors.") from error
    require(
        isinstance(tensors, dict) and all(isinstance(tensor, Tensor) for tensor in tensors.values()),
        f"{file} is not a state_dict.\nGive weights as torchvision, timm or transformers save them.",
    )
    return tensors


def read_json(file: Path) -> dict[str, Any]:
    """A file that describes some weights. A missing one says nothing."""
    try:
        return json.loads(file.read_bytes()) if file.exists() else {}
    except ValueError as error:
        raise UserError(f"{file}, which describes the weights beside it, is not valid JSON: {error}.") from error


def _of_timm(config: dict[str, Any]) -> dict[str, Any]:
    if not (cfg := config.get("pretrained_cfg")):
        return {}
    framing = {"size": cfg["input_size"][-1], "crop": cfg["crop_pct"], "interpolation": cfg["interpolation"]}
    return framing | {"mean": tuple(cfg["mean"]), "std": tuple(cfg["std"])}


def _of_transformers(processor: dict[str, Any]) -> dict[str, Any]:
    if not processor:
        return {}
    size = processor["size"]
    return {
        "size": min(size.values()) if isinstance(size, dict) else size,
        "crop": processor.get("crop_pct"),  # without it, the picture is squeezed into the square
        "interpolation": Image.Resampling(processor.get("resample", Image.Resampling.BILINEAR)).name.lower(),
        "mean": tuple(processor["image_mean"]),
        "std": tuple(processor["image_std"]),
    }
