"""`zoo export`: a trained model as ONNX or safetensors, with its codec beside it."""

import json
import tempfile
from pathlib import Path
from typing import Any

import safetensors.torch

from datamodules.errors import choose
from datamodules.storage import replacing, write_text
from zoo.runs.loading import load
from zoo.tasks.saved import read_checkpoint


def export(ckpt_path: str | Path, output: str | Path) -> Path:
    """Write a checkpoint's network as FILE.onnx, or its weights as FILE.safetensors. Returns the JSON file beside it,
    which has the model's options and the codec."""
    output = Path(output).expanduser()
    encode = choose("ending for --output", output.suffix.lower(), {".onnx": _onnx, ".safetensors": _safetensors})
    content, own = encode(load(ckpt_path)), read_checkpoint(ckpt_path)["zoo"]
    with replacing(output) as file:
        file.write(content)
    about = {"model": own["config"]["model"], "batchnorm": own.get("batchnorm", []), "codec": own.get("codec")}
    write_text(beside := output.with_name(f"{output.name}.json"), json.dumps(about, ensure_ascii=False))
    return beside


def _onnx(model: Any) -> bytes:
    from zoo.runs.onnx_graph import checked_graph  # the exporter takes seconds to import

    return checked_graph(model)


def _safetensors(model: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder:  # only `save_model` knows what to do with tied weights
        safetensors.torch.save_model(model, str(path := Path(folder, "weights")))
        return path.read_bytes()
