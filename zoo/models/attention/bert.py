"""BERT: a Transformer's encoder that first learns from plain text, then from labels.

Devlin, Chang, Lee and Toutanova 2018, arxiv.org/abs/1810.04805. The encoder is in `layers/bert.py`. Masks are drawn
anew each epoch, as in RoBERTa.
"""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from datamodules import SentenceCodec
from datamodules.text.codec import MaskedCodec
from datamodules.text.vocabulary import PAD
from zoo.layers import BertEncoder, Dense
from zoo.layers.bert import EPS, pooler
from zoo.layers.labeller import Labeller
from zoo.tasks import MaskedLM, SequenceClassifier, Tagger
from zoo.tasks.bert_based import BertBased


class PretrainingNetwork(nn.Module):
    """The encoder, a head that shares its table of tokens, and optionally one for pairs of sentences."""

    def __init__(self, encoder: BertEncoder, next_sentence: bool) -> None:
        super().__init__()
        V, D = encoder.tokens.weight.shape
        self.encoder = encoder
        self.head = nn.Sequential(Dense(D, D), nn.GELU(), nn.LayerNorm(D, EPS), words := Dense(D, V))
        words.weight = encoder.tokens.weight
        nn.init.zeros_(words.bias)
        if next_sentence:
            self.pooler, self.pairs = pooler(D), Dense(D, 2)

    def follows(self, first: Tensor) -> Tensor:
        """From `[CLS]`'s features, logits for: the second part follows the first; it is random."""
        return self.pairs(self.pooler(first))

    def forward(self, tokens: Tensor, mask: Tensor | None = None, segments: Tensor | None = None) -> Tensor:
        return self.head(self.encoder(tokens, tokens != PAD if mask is None else mask, segments))  # (B, T, V)


class BERT(BertBased, MaskedLM):
    """BERT's pretraining, on any running text. `predict` fills in each [MASK]."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.net = net = PretrainingNetwork(self.new_encoder(self.context), self.next_sentence)
        self.take_weights(words=net.head, **({"pooler": net.pooler, "pairs": net.pairs} if self.next_sentence else {}))
        if (vocabulary := self.dictates()["vocabulary"]).is_learned:  # it can predict with no data
            self.adopt(MaskedCodec(vocabulary, self.context, self.next_sentence))

    @classmethod
    def dictates_with(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        return super().dictates_with(options) | {"next_sentence": options.get("next_sentence", False)}

    def dictates(self) -> dict[str, Any]:
        return super().dictates() | {"next_sentence": self.next_sentence}


class SentenceNetwork(Labeller):
    """Labels a text by the features of its `[CLS]`."""

    def __init__(self, encoder: BertEncoder, width: int, classes: int, dropout: float) -> None:
        super().__init__(encoder, width, classes, dropout)
        self.pooler = pooler(width)

    def features(self, values: Tensor, mask: Tensor, letters: Tensor | None = None) -> Tensor:
        return self.pooler(self.encoder(values, mask, wanted=(slice(None), 0)))


class BERTClassifier(BertBased, SequenceClassifier):
    """BERT with a label for each text."""

    codec_type = SentenceCodec  # type: ignore[assignment]

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        encoder = self.new_encoder(self.max_length)
        self.net = SentenceNetwork(encoder, self.width, self.num_classes, self.hparams["dropout"])
        self.take_weights(pooler=self.net.pooler)


class BERTTagger(BertBased, Tagger):
    """BERT with a tag for each word, read at its first piece."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.net = Labeller(self.new_encoder(self.max_length), self.width, self.num_classes, self.hparams["dropout"])
        self.take_weights()
