"""Classification of sequences: texts, arrays of vectors, or images pixel by pixel."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from torch import Tensor

from datamodules import Codec, ImageCodec
from datamodules.errors import choose
from datamodules.sequences.codec import SequenceCodec
from zoo.layers.labeller import SEQUENCE_POOLINGS
from zoo.tasks.sequence import SequenceTask


class SequenceClassifier(SequenceTask):
    """One label for each sequence. `predict` takes what its data had: texts, .npy files or arrays, or images."""

    codec_type = (SequenceCodec, ImageCodec)
    _cut = 0  # inputs that were too long, in the prediction under way

    @classmethod
    def sizes_of(cls, codec: Codec) -> dict[str, Any]:
        if not isinstance(codec, ImageCodec):
            return codec.sizes()
        pixels = {"max_length": codec.size**2, "vocab_size": 0, "features": codec.channels}
        return {"num_classes": len(codec.classes)} | pixels

    def pool(self, pooling: str) -> None:
        """Have the network, a `Labeller`, pool its features by mean, max or first."""
        choose("pooling", pooling, SEQUENCE_POOLINGS)
        self.net.pooling = pooling

    def forward(self, x: Any, *rest: Tensor) -> Tensor:
        is_image = isinstance(x, Tensor) and x.ndim == 4
        return super().forward(x.flatten(2).mT if is_image else x, *rest)  # (B, H * W, C), row by row

    def encode(self, inputs: list[Any]) -> Any:
        if isinstance(self.codec, ImageCodec):
            return self.codec.read(inputs)
        sequences = self.fitted_codec.encode(inputs)
        self._cut += sequences.cut
        return sequences.whole()

    def _probabilities(self, inputs: Iterable[Any]) -> Iterator[Tensor]:
        self._cut = 0
        yield from super()._probabilities(inputs)
        if self._cut:
            print(f"{self._cut:,} input(s) were cut to a length of {self.max_length}.", file=sys.stderr)
