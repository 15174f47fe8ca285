"""Starting from pretrained weights: their preprocessing, a new head, and a backbone that waits for it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, ClassVar, TypeVar

import torch
import torchvision
from torch import Tensor, nn

from datamodules.errors import UserError, require
from zoo.layers.batchnorm_edit import apply_batchnorm, batchnorms
from zoo.optim import Warmup
from zoo.tasks import saved
from zoo.tasks.vision import VisionModel
from zoo.tasks.weights import IMAGENET, Weights, find_weights

T = TypeVar("T")
Tensors = dict[str, Tensor]
NOT_BACKBONE = re.compile(r"^(fc|classifier\.6|aux\d|AuxLogits)\.|num_batches_tracked$")  # in torchvision's names


class Pretrainable(VisionModel):
    """An architecture for which others have published weights.

    Args:
        pretrained: A Hugging Face name, a local file or folder, or torchvision:NAME. It sets the architecture and the
            preprocessing. The head is new.
        freeze: How long a pretrained backbone stays as it is while the head trains: a number of steps, 2ep or 50%.
            With true it always does.
        backbone_lr: A pretrained backbone's learning rate, as a share of the head's.
    """

    twins: ClassVar[dict[str, dict[str, Any]]] = {}  # torchvision's models that have the same layers, and our options
    renames: ClassVar[Mapping[str, str]] = {}  # patterns that turn other libraries' names of tensors into one set
    own_preprocessing: ClassVar[dict[str, Any]] = {}  # what the published networks do in their `forward`

    def __init__(
        self, pretrained: str | None = None, freeze: bool | int | str = "50%", backbone_lr: float = 0.004, **kwargs: Any
    ) -> None:
        weights = find_weights(str(pretrained)) if pretrained and not saved.RESTORING.get() else None
        self._preprocessing = self.dictates_with(kwargs | {"pretrained": pretrained}) if weights else {}
        if weights:
            kwargs["image_size"] = self._preprocessing["size"]
        super().__init__(**kwargs)
        if pretrained and kwargs.get("lr") is None:  # it is a linear head's rate
            self.hparams["lr"] = round(6 * self.hparams["lr"], 12)
        self.hparams["pretrained"] = pretrained and str(pretrained)
        self.frozen_for = Warmup.parse("100%" if freeze is True else freeze or 0)
        require(backbone_lr >= 0, f"backbone_lr must not be negative, but is {backbone_lr}.")
        require(pretrained or freeze is not True, "Only a pretrained backbone can be frozen.\nGive --model.pretrained.")
        require(
            not pretrained or (self.width, self.in_channels) == (1, 3),
            "Pretrained weights need width 1 and 3 input channels.\nLeave out --model.width and --model.in_channels.",
        )
        self._options, self._tensors = self.identify(self._renamed(weights.tensors()), weights) if weights else ({}, {})

    # The weights

    def _renamed(self, tensors: Tensors) -> Tensors:
        for pattern, replacement in self.renames.items():
            tensors = {re.sub(pattern, replacement, name): tensor for name, tensor in tensors.items()}
        return tensors

    def identify(self, tensors: Tensors, weights: Weights) -> tuple[dict[str, Any], Tensors]:
        """The options of the network that the tensors fit, and those of its backbone in the order of its layers."""
        shapes = {name: tensor.shape for name, tensor in tensors.items() if not NOT_BACKBONE.search(name)}
        for twin, options in self.twins.items():
            with torch.device("meta"):
                uninitialised = {"init_weights": False} if twin in ("googlenet", "inception_v3") else {}
                layout = torchvision.models.get_model(twin, **uninitialised).state_dict()
            if shapes == {name: tensor.shape for name, tensor in layout.items() if not NOT_BACKBONE.search(name)}:
                return options, {name: tensors[name] for name in layout if name in shapes}
        raise UserError(
            f"The weights {weights.name} do not fit {type(self).__name__}.\n"
            f"It takes those with the layers of torchvision's {', '.join(self.twins)}."
        )

    def settle(self, option: str, given: T | None, default: T) -> T:
        """An option's value: that of the pretrained weights, or the given one, or the default."""
        value = self._options.get(option, default if given is None else given)
        require(
            given in (None, value),
            f"The weights {self.hparams['pretrained']} have {option} {value}, not {given}.\n"
            f"Leave out --model.{option}.",
        )
        if self.hparams["pretrained"]:  # a checkpoint is rebuilt without the weights
            self.hparams[option] = value
        return value

    def assemble(
        self, features: Sequence[nn.Module], outputs: int, auxiliary: dict[int, nn.Module] | None = None
    ) -> None:
        super().assemble(features, outputs, auxiliary)
        if not self.hparams["pretrained"]:
            return
        if tensors := vars(self).pop("_tensors"):
            names = [name for name in self.net.features.state_dict() if not name.endswith("num_batches_tracked")]
            require(len(names) == len(tensors), "With these options the network does not have the pretrained layers.")
            self.net.features.load_state_dict(dict(zip(names, tensors.values(), strict=True)), strict=False)
        nn.init.zeros_(self.net.head.get_parameter("weight"))
        if batchnorms(self.net.features):  # a few small batches would replace what a million images taught it
            apply_batchnorm(self.net.features, "frozen")

    # The preprocessing

    @classmethod
    def dictates_with(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        if not (name := options.get("pretrained")):
            return {}
        fields = find_weights(str(name)).preprocessing | cls.own_preprocessing
        return fields | {"size": options.get("image_size") or fields["size"]}

    def dictates(self) -> dict[str, Any]:
        if not self.hparams["pretrained"]:
            return {}
        known = {name: asdict(self.codec)[name] for name in IMAGENET} if self.codec else self._preprocessing
        return known | {"size": self.image_size}

    # Fine-tuning

    def rate_shares(self) -> dict[nn.Module, float]:
        return {self.net.features: self.hparams["backbone_lr"]} if self.hparams["pretrained"] else {}

    def _is_frozen(self) -> bool:
        if not self.hparams["pretrained"] or self.hparams["freeze"] is True:
            return self.hparams["freeze"] is True
        return self.horizon is not None and self.frozen_for.share_done(self.global_step, self.horizon) is not None

    def step(self, batch: tuple[Tensor, Tensor]) -> tuple[int, dict[str, Tensor]]:
        if not self._is_frozen():
            return super().step(batch)
        x, y = batch
        with torch.no_grad():
            features = self.net.features(x)
        logits = self.net.head(features)
        if torch.distributed.is_available() and torch.distributed.is_initialized():  # DDP waits for every gradient
            logits = logits + 0 * sum(parameter.sum() for parameter in self.parameters())
        return len(y), self.scores(logits, y)

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if self._is_frozen():
            self.net.features.zero_grad()  # so that nothing decays either
