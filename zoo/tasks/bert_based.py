"""What the three BERT models share: their options, and a start from pretrained weights with their vocabulary."""

from collections.abc import Mapping
from typing import Any

from torch import nn

from datamodules import WordPieces
from datamodules.errors import require
from zoo.layers import BertEncoder
from zoo.tasks import saved
from zoo.tasks.bert_weights import find_bert
from zoo.tasks.scored import Scored

SMALL = {"width": 128, "heads": 2, "layers": 2}
FINE_TUNING = 7.68  # over the width, this is the share of an optimizer's usual rate: BERT-base gets 3e-5 from AdamW


class BertBased(Scored):
    """A subclass builds `self.net` around `new_encoder()`, and then calls `take_weights()`.

    Args:
        pretrained: One of our BERT checkpoints, a Hugging Face name or a local folder. It sets the architecture and
            brings the tokenizer. Without it the weights are random, and a vocabulary is learned from the data.
        width: Of embeddings and features; by default 128.
        heads: Of attention; by default 2.
        hidden: The width within each block's dense layers; by default four times `width`.
        layers: The number of blocks; by default 2.
        dropout: The share of the embeddings and of each part's output that is dropped in training.
    """

    net: Any
    lr_factor = 1 / 3
    default_clip = 1.0

    def __init__(
        self,
        pretrained: str | None = None,
        width: int | None = None,
        heads: int | None = None,
        hidden: int | None = None,
        layers: int | None = None,
        dropout: float = 0.1,
        **kwargs: Any,
    ) -> None:
        weights = find_bert(str(pretrained)) if pretrained and not saved.RESTORING.get() else None
        if weights and kwargs.get("vocab_size") is None:
            kwargs["vocab_size"] = len(weights.vocabulary)
        super().__init__(**kwargs)
        sizes = {"width": width, "heads": heads, "hidden": hidden, "layers": layers}
        options = (weights.options if weights else SMALL) | {name: n for name, n in sizes.items() if n is not None}
        options.setdefault("hidden", 4 * options["width"])
        for name, value in weights.options.items() if weights else ():
            require(options[name] == value, f"{pretrained} has {name} {value}.\nLeave out --model.{name}.")
        self.hparams.update(options, pretrained=pretrained and str(pretrained))
        self.width, self._options, self._weights = options["width"], options, weights
        self._dictated = _dictated(weights)
        if pretrained:
            self.default_epochs = 3
        if pretrained and kwargs.get("lr") is None:
            self.hparams["lr"] = round(self.hparams["lr"] / self.lr_factor * FINE_TUNING / self.width, 12)

    def new_encoder(self, max_length: int) -> BertEncoder:
        """An encoder of this model's sizes."""
        return BertEncoder(self.hparams["vocab_size"], max_length, dropout=self.hparams["dropout"], **self._options)

    def take_weights(self, **parts: nn.Module) -> None:
        """Load the pretrained encoder, and those of the named parts that the weights have."""
        if (weights := vars(self).pop("_weights")) is None:
            return
        encoder, tensors = self.net.encoder, weights.tensors()
        require(
            encoder.positions.num_embeddings <= weights.max_length,
            f"{self.hparams['pretrained']} reads at most {weights.max_length} tokens.\nUse for_data(data).",
        )
        for part, module in (parts | {"encoder": encoder}).items():
            for name, own in module.state_dict().items():
                given = tensors.get(f"{part}.{name}")
                if given is not None or module is encoder:
                    require(
                        given is not None and given[: len(own)].shape == own.shape,  # tables may have spare rows
                        f"The weights of {self.hparams['pretrained']} do not fit its configuration at {part}.{name}.",
                    )
                    own.copy_(given[: len(own)])

    @classmethod
    def dictates_with(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        name = options.get("pretrained")
        return _dictated(find_bert(str(name)) if name else None)

    def dictates(self) -> dict[str, Any]:
        if not self.hparams["pretrained"]:
            return self._dictated
        vocabulary = getattr(self.codec, "vocabulary", self._dictated["vocabulary"])  # a checkpoint has it in its codec
        return {"vocabulary": vocabulary, "max_length": self.net.encoder.positions.num_embeddings}

    def attention_layer(self) -> nn.Module:
        """The layer whose weights the report shows."""
        return self.net.encoder.blocks[-1].attention


def _dictated(weights: Any) -> dict[str, Any]:
    return (
        {"vocabulary": weights.vocabulary, "max_length": weights.max_length}
        if weights
        else {"vocabulary": WordPieces()}
    )
