"""A Vision Transformer's tensors as transformers, torchvision and timm save them."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from datamodules.errors import UserError
from zoo.tasks.weights import Weights

RENAMES = {  # into timm's names
    r"^vit\.": "",
    r"^(embeddings\.cls_token|class_token)": "cls_token",
    r"^(embeddings\.position_embeddings|encoder\.pos_embedding)": "pos_embed",
    r"^(embeddings\.patch_embeddings\.projection|conv_proj)": "patch_embed.proj",
    r"^encoder\.(layer\.|layers\.encoder_layer_)": "blocks.",
    r"layernorm_before|ln_1": "norm1",
    r"layernorm_after|ln_2": "norm2",
    r"attention\.attention\.": "attn.",
    r"self_attention\.in_proj_": "attn.qkv.",
    r"attention\.output\.dense|self_attention\.out_proj": "attn.proj",
    r"intermediate\.dense|mlp\.(0|linear_1)": "mlp.fc1",
    r"output\.dense|mlp\.(3|linear_2)": "mlp.fc2",
    r"^(layernorm|encoder\.ln)\.": "norm.",
}
BLOCK = ("norm1", "attn.qkv", "attn.proj", "norm2", "mlp.fc1", "mlp.fc2")
HEAD = ("head.", "heads.head.", "classifier.", "pooler.")


def read_vit(
    tensors: dict[str, Tensor], weights: Weights, heads: dict[str, int], side: int
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The network's options, and its backbone's tensors in order, with the positions resized for images of a side."""
    tensors = {name: tensor for name, tensor in tensors.items() if not name.startswith(HEAD)}
    for name in [name for name in tensors if ".query." in name]:
        parts = [tensors.pop(name.replace("query", part)) for part in ("query", "key", "value")]
        tensors[name.replace("query", "qkv")] = torch.cat(parts)
    depth = sum(name.endswith("norm1.weight") for name in tensors)
    layers = ["patch_embed.proj", *(f"blocks.{i}.{layer}" for i in range(depth) for layer in BLOCK), "norm"]
    names = ["cls_token", "pos_embed", *(f"{layer}.{role}" for layer in layers for role in ("weight", "bias"))]
    sizes = {64 * count: size for size, count in heads.items()}
    if set(names) != set(tensors) or (size := sizes.get(tensors["cls_token"].shape[-1])) is None:
        raise UserError(f"The weights {weights.name} do not fit ViT.\nIt takes a plain ViT: {', '.join(heads)}.")
    patch = tensors["patch_embed.proj.weight"].shape[-1]
    tensors["pos_embed"] = _resized(tensors["pos_embed"].float(), math.ceil(side / patch))
    options = {"size": size, "depth": depth, "patch_size": patch}
    return options | {"norm_eps": weights.config.get("layer_norm_eps", 1e-6)}, {name: tensors[name] for name in names}


def _resized(positions: Tensor, grid: int) -> Tensor:
    token, patches = positions[:, :1], positions[:, 1:]
    maps = patches.mT.unflatten(2, (math.isqrt(patches.shape[1]), -1))  # (1, D, rows, columns)
    return torch.cat([token, F.interpolate(maps, grid, mode="bicubic").flatten(2).mT], 1)
