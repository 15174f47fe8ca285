"""WikiText-2 (Merity, Xiong, Bradbury and Socher 2016)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from datamodules.base import Split
from datamodules.download import RawFile, fetched
from datamodules.storage import data_dir
from datamodules.text.corpus import Corpus
from datamodules.text.files import in_blocks, lines

URL = "https://raw.githubusercontent.com/pytorch/examples/main/word_language_model/data/wikitext-2"
FILES = {
    split: RawFile(f"wiki.{name}.tokens", f"{URL}/{name}.txt", size, sha256)
    for split, name, size, sha256 in (
        ("train", "train", 10_797_148, "9e9fa1ad55b1c2c95b08e37dd8e653f638fac2c6de904b79e813611eefbc985f"),
        ("val", "valid", 1_121_681, "f0737ed31fc1329026e95cb8b98e19c2a182c39c240ab909dc31abf2f8af58e8"),
        ("test", "test", 1_256_449, "d790b833ef8cf03a90db7bf1271b7520b83c45ce07ba3c1a9699df81e239eca0"),
    )
}


class WikiText2(Corpus):
    """Wikipedia articles: 2,088,628 training, 217,646 validation and 245,569 test words, line ends included.

    Args:
        tokens: By default space: the published words, on which published perplexities are taken.
        min_count: How often a token must occur to be kept.
    """

    def __init__(self, tokens: str = "space", min_count: int = 1, **kwargs: Any) -> None:
        super().__init__(tokens=tokens, min_count=min_count, **kwargs)

    def sources(self) -> list[Path]:
        return [fetched(file, data_dir() / "wikitext-2") for file in FILES.values()]

    def text(self, split: Split) -> Iterator[str]:
        return in_blocks(lines(dict(zip(FILES, self.sources(), strict=True))[split]))  # blank lines are counted too
