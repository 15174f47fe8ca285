"""Removing, moving, inserting and replacing BatchNorm in any network, in a way that a checkpoint can replay."""

from typing import Any

from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm

from datamodules.errors import UserError, choose, require
from zoo.layers.normalization import FrozenBatchNorm, GhostBatchNorm
from zoo.layers.sites import Site, find_sites

MODES = ("keep", "none", "before", "after", "frozen", "ghost", "group", "layer")
RECORD = "_batchnorm_edits"  # the attribute in which a module remembers its edits


def apply_batchnorm(module: nn.Module, mode: str, ghost_size: int = 32, groups: int = 8) -> int:
    """Change a network's BatchNorm in place, as `BatchNormAblation` does, and return the number of layers changed.

    Call it on a newly built module of your own before you load the weights of an ablation's arm into it.

    Args:
        module: Any network or LightningModule.
        mode: `keep`; `none`; `before` or `after` each activation, inserting BatchNorm where there is none; `frozen`;
            `ghost`; `group` for GroupNorm; or `layer` for LayerNorm. In a network without BatchNorm, the last three go
            before the activations.
        ghost_size: Samples per ghost batch.
        groups: The most groups that GroupNorm makes.
    """
    choose("BatchNorm mode", mode, dict.fromkeys(MODES))
    require(ghost_size >= 2 and groups >= 1, "ghost_size must be at least 2, and groups at least 1.")
    if mode == "keep":
        return 0
    if mode in ("before", "after"):
        changed = _place(module, mode)
    else:
        if mode in ("ghost", "group", "layer") and not batchnorms(module):
            _place(module, "before")
        require(mode == "none" or batchnorms(module), f"{type(module).__name__} has no BatchNorm to freeze.")
        norms = batchnorms(module)
        variants = {norm: _variant(norm, mode, ghost_size, groups) for norm in norms.values()}
        for name, norm in norms.items():
            _put(module, name, variants[norm])
        changed = len(variants)
    setattr(module, RECORD, [*edits_of(module), {"mode": mode, "ghost_size": ghost_size, "groups": groups}])
    return changed


def edits_of(module: nn.Module) -> list[dict[str, Any]]:
    """The arguments of each `apply_batchnorm` on this module so far."""
    return getattr(module, RECORD, [])


def replay(module: nn.Module, edits: list[dict[str, Any]]) -> None:
    """Make those of a checkpoint's edits that the module does not have yet."""
    done = edits_of(module)
    if edits[: len(done)] != done[: len(edits)]:
        raise UserError(f"The checkpoint was trained with BatchNorm changed by {edits}, and this model has {done}.")
    for edit in edits[len(done) :]:
        apply_batchnorm(module, **edit)


def batchnorms(module: nn.Module) -> dict[str, _BatchNorm]:
    """A network's BatchNorm layers by name."""
    return {name: each for name, each in module.named_modules(remove_duplicate=False) if isinstance(each, _BatchNorm)}


def _put(module: nn.Module, name: str, layer: nn.Module) -> None:
    module.set_submodule(name, layer.train(module.get_submodule(name).training))


def _variant(norm: _BatchNorm, mode: str, ghost_size: int, groups: int) -> nn.Module:
    C = norm.num_features
    if mode == "none":
        return nn.Identity()
    if mode in ("group", "layer"):  # one group is LayerNorm over a sample's whole output, with a scale per channel
        count = max(g for g in range(1, groups + 1) if g == 1 or (C % g == 0 and 2 * g <= C)) if mode == "group" else 1
        replacement = nn.GroupNorm(count, C, norm.eps, norm.affine)
        replacement.weight, replacement.bias = norm.weight, norm.bias
        return replacement
    require(mode == "ghost" or norm.track_running_stats, "A BatchNorm without running statistics cannot be frozen.")
    kind = GhostBatchNorm if mode == "ghost" else FrozenBatchNorm
    variant = kind(C, norm.eps, norm.momentum, norm.affine, norm.track_running_stats)
    variant.load_state_dict(norm.state_dict(), assign=True)
    if isinstance(variant, GhostBatchNorm):
        variant.ghost_size = ghost_size
    return variant.requires_grad_(mode == "ghost")


def _place(module: nn.Module, side: str) -> int:
    sites = find_sites(module)
    require(
        sites,
        f"In {type(module).__name__} no linear or convolutional layer was found to feed an activation, so BatchNorm "
        "has no place.\nIf there is one, put it and its activation into an nn.Sequential.",
    )
    sites = [site for site in sites if not (site.norm_before if side == "before" else site.norm_after)]
    for site in sites:
        require(
            side == "before" or site.activation or site.consumer,
            f"BatchNorm cannot follow the activation of {site.layer}, which is a function or a shared module.\n"
            "Make it a module of its own, such as nn.ReLU().",
        )
    # All are taken out before any is put in, since putting one in renames its neighbour.
    for site, norm in [(site, _take_norm(module, site)) for site in sites]:
        name = site.layer if side == "before" else site.activation or site.consumer
        assert name is not None
        neighbour = module.get_submodule(name)
        follows = side == "before" or site.activation
        _put(module, name, nn.Sequential(neighbour, norm) if follows else nn.Sequential(norm, neighbour))
    return len(sites)


def _take_norm(module: nn.Module, site: Site) -> nn.Module:
    """The site's BatchNorm, removed from where it was, or a new one."""
    if name := site.norm_before or site.norm_after:
        norm = module.get_submodule(name)
        _put(module, name, nn.Identity())
        return norm
    weight = module.get_parameter(f"{site.layer}.weight")  # (out, in, *kernel)
    kind = {4: nn.BatchNorm2d, 5: nn.BatchNorm3d}.get(weight.ndim, nn.BatchNorm1d)
    return kind(len(weight), device=weight.device, dtype=weight.dtype)
