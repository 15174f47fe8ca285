"""Starting a model from another's trained weights, with a new head where the answers differ."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from datamodules import Codec
from datamodules.errors import require
from zoo.layers.batchnorm_edit import edits_of, replay
from zoo.tasks import saved

OF_TRAINING = ("optimizer", "lr", "weight_decay", "schedule", "warmup", "compile")


def carried_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """A trained model's options without those of its optimizer, which starts afresh."""
    return {name: value for name, value in options.items() if name not in OF_TRAINING}


def head_of(model: nn.Module) -> nn.Module:
    """The layer that turns features into answers: `net.head`, or else the last one that has weights."""
    weighted = [module for module in model.modules() if list(module.parameters(recurse=False))]
    return getattr(getattr(model, "net", None), "head", weighted[-1])


def take_weights(model: nn.Module, trained: Mapping[str, Tensor], new_head: bool) -> None:
    """Load all of the model's tensors but those of a new head, or of heads that now have another number of outputs."""
    own, head = model.state_dict(keep_vars=True), head_of(model)
    in_head = {id(tensor) for tensor in head.state_dict(keep_vars=True).values()}
    fitting = {name for name, tensor in own.items() if name in trained and trained[name].shape == tensor.shape}
    outputs = {len(tensor) for name, tensor in own.items() if id(tensor) in in_head and name not in fitting}
    new = {name for name, tensor in own.items() if id(tensor) in in_head and (new_head or outputs)}
    new |= {name for name in own.keys() - fitting if ".auxiliary." in name and len(own[name]) in outputs}
    buffers = {name for name, _ in model.named_buffers() if name in trained}  # the model may know how to resize them
    missing = sorted(own.keys() - fitting - new - buffers)
    require(
        not missing,
        f"The trained weights do not fit this {type(model).__name__}, at {', '.join(missing[:3])}.\n"
        "Leave out the options that change the network.",
    )
    model.load_state_dict({name: trained[name] for name in own.keys() - new}, strict=False)


def rebuilt(trained: Any, codec: Codec | None, new_head: bool, **options: Any) -> Any:
    """A new task of the same class and weights, for a codec."""
    sizes = trained.taken_sizes(codec) if codec else {}
    with saved.restoring():
        model = type(trained)(**carried_options(trained.given_options()) | sizes | options)
    replay(model, edits_of(trained))
    take_weights(model, trained.state_dict(), new_head)
    if codec:
        model.keep(codec)
    return model
