"""Tasks that take each sample as one vector: a table's row, or an image's pixels."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

from torch import Tensor

from datamodules import Codec, ImageCodec, TableCodec
from datamodules.errors import require
from zoo.tasks.image_classifier import ImageClassifier
from zoo.tasks.scored import Scored, chunks_of


class Flat(Scored):
    """`predict` takes what the data had: a table's file, a DataFrame or a list of dicts; or a list of images.

    Args:
        features: The numbers in a sample. Taken from the data if not given.
    """

    codec_type: ClassVar[Any] = (TableCodec, ImageCodec)
    target: ClassVar[str | None] = None  # how it takes a table's: as a number, as a class, or not at all
    default_sizes: ClassVar[dict[str, int]] = {"features": 2}

    def __init__(self, features: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.features = self._size("features", features)

    @classmethod
    def dictates_with(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        return {"target": cls.target}

    def dictates(self) -> dict[str, Any]:
        return {"target": self.target}

    @classmethod
    def sizes_of(cls, codec: Codec) -> dict[str, Any]:
        pixels = {"features": codec.channels * codec.size**2} if isinstance(codec, ImageCodec) else {}
        return codec.sizes() | pixels

    def adopt(self, codec: Codec) -> None:
        super().adopt(codec)
        if isinstance(codec, TableCodec):
            self.default_epochs = max(self.default_epochs, 30) if self.target else self.default_epochs

    def batches_of(self, inputs: Any) -> Iterator[Tensor]:
        """Raw inputs as the network takes them, on its device."""
        codec = self.fitted_codec
        batches = codec.batches(inputs) if isinstance(codec, TableCodec) else map(codec.read, chunks_of(inputs))
        return (x.to(self.device) for x in batches)


class FlatClassifier(Flat, ImageClassifier):
    """A classifier of a table's rows, or of images without regard to where their pixels lie."""

    target = "class"
    default_sizes: ClassVar[dict[str, int]] = ImageClassifier.default_sizes | {"features": 784}

    def __init__(self, features: int | None = None, **kwargs: Any) -> None:
        pixels = (kwargs.get("in_channels") or 1) * (kwargs.get("image_size") or 28) ** 2
        super().__init__(features=pixels if features is None else features, **kwargs)

    def views(self, x: Tensor) -> list[Tensor]:
        require(x.ndim == 4, "Only images have test-time augmentation.")
        return super().views(x)

    def _probabilities(self, inputs: Iterable[Any]) -> Iterator[Tensor]:
        for x in self.batches_of(inputs):
            with self.evaluating():
                probabilities = self.chances(x).cpu()
            yield probabilities
