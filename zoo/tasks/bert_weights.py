"""Pretrained BERTs, with their vocabularies: from one of our checkpoints, or as transformers saves them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from datamodules import WordPieces
from datamodules.errors import require
from datamodules.text.files import lines
from zoo.layers.bert import EPS
from zoo.tasks.saved import read_checkpoint
from zoo.tasks.weights import download, read_json, read_tensors

Tensors = dict[str, Tensor]
HUB_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "vocab.txt")
OPTIONS = {
    "width": "hidden_size",
    "heads": "num_attention_heads",
    "hidden": "intermediate_size",
    "layers": "num_hidden_layers",
}
FIXED = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": EPS, "position_embedding_type": "absolute"}
RENAMES = {  # from transformers' names to ours, in this order
    r"^bert\.": "",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
    r"^encoder\.layer": "encoder.blocks",
    r"^embeddings\.word_embeddings": "encoder.tokens",
    r"^embeddings\.position_embeddings": "encoder.positions",
    r"^embeddings\.token_type_embeddings": "encoder.segments",
    r"^embeddings\.LayerNorm": "encoder.norm",
    r"attention\.output\.dense": "attention.output",
    r"attention\.output\.LayerNorm": "attention_norm",
    r"intermediate\.dense": "feed_forward.0",
    r"output\.dense": "feed_forward.2",
    r"output\.LayerNorm": "feed_forward_norm",
    r"^pooler\.dense": "pooler.0",
    r"^cls\.predictions\.transform\.dense": "words.0",
    r"^cls\.predictions\.transform\.LayerNorm": "words.2",
    r"^cls\.predictions\.bias": "words.3.bias",
    r"^cls\.seq_relationship": "pairs",
}


@dataclass(frozen=True)
class BertWeights:
    """A pretrained BERT, whose weights are read only when `tensors` is called."""

    options: dict[str, int]
    vocabulary: WordPieces
    max_length: int
    tensors: Callable[[], Tensors]  # by our networks' names


def find_bert(name: str) -> BertWeights:
    """A checkpoint of one of the three BERT models, a local folder, or `OWNER/NAME` on Hugging Face."""
    path = Path(name).expanduser()
    if path.suffix == ".ckpt":
        return _from_checkpoint(path)
    require(
        path.is_dir() or (name.count("/") <= 1 and not path.exists()),
        f"There is no BERT at {name}.\n"
        "Give a .ckpt file, a folder, or a Hugging Face name such as google-bert/bert-base-uncased.",
    )
    return _from_folder(path if path.is_dir() else download(name, HUB_FILES), name)


def _from_checkpoint(path: Path) -> BertWeights:
    checkpoint = read_checkpoint(path)
    tensors = {name.removeprefix("net."): tensor for name, tensor in checkpoint["state_dict"].items()}
    codec = checkpoint["zoo"].get("codec")
    require(codec and "encoder.segments.weight" in tensors, f"{path} holds no BERT with a vocabulary.")
    options = {name: checkpoint["hyper_parameters"][name] for name in OPTIONS}
    length = len(tensors["encoder.positions.weight"])
    return BertWeights(options, WordPieces(**codec["vocabulary"]), length, lambda: tensors)


def _from_folder(folder: Path, name: str) -> BertWeights:
    config = read_json(folder / "config.json")
    for option, value in FIXED.items():
        require(
            config.get(option, value) == value, f"{name} is not a plain BERT: its {option} is {config.get(option)}."
        )
    require(config.keys() >= {*OPTIONS.values(), "max_position_embeddings"}, f"{name} has no config.json of a BERT.")
    files = [file for each in ("model.safetensors", "pytorch_model.bin") if (file := folder / each).exists()]
    require(files, f"{name} holds no model.safetensors.")
    options = {ours: config[theirs] for ours, theirs in OPTIONS.items()}
    vocabulary, length = _vocabulary(folder, name), config["max_position_embeddings"]
    return BertWeights(options, vocabulary, length, lambda: _renamed(read_tensors(files[0])))


def _vocabulary(folder: Path, name: str) -> WordPieces:
    whole = read_json(folder / "tokenizer.json")
    if whole.get("model", {}).get("type", "WordPiece") == "WordPiece" and whole:
        numbers, rules = whole["model"]["vocab"], whole.get("normalizer") or {"lowercase": False}
        tokens = sorted(numbers, key=numbers.get)
    else:
        require((folder / "vocab.txt").exists(), f"{name} has no WordPiece tokenizer.\nSave the tokenizer beside it.")
        tokens, rules = [line.rstrip("\n") for line in lines(folder / "vocab.txt", advice="")], {}
    config: dict[str, Any] = read_json(folder / "tokenizer_config.json")
    lowercase = config.get("do_lower_case", rules.get("lowercase", True))
    strip = config.get("strip_accents", rules.get("strip_accents"))
    return WordPieces(lowercase=lowercase, tokens=tuple(tokens), strip_accents=lowercase if strip is None else strip)


def _renamed(tensors: Tensors) -> Tensors:
    for pattern, replacement in RENAMES.items():
        tensors = {re.sub(pattern, replacement, name): tensor for name, tensor in tensors.items()}
    for name in [name for name in tensors if ".self.query." in name]:
        parts = [tensors.pop(name.replace("query", part)) for part in ("query", "key", "value")]
        tensors[name.replace("self.query", "qkv")] = torch.cat(parts)
    return tensors
