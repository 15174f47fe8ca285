"""Multi30k (Elliott, Frank, Sima'an and Specia 2016)."""

from pathlib import Path

from datamodules.base import Split
from datamodules.download import RawFile, fetched
from datamodules.storage import data_dir
from datamodules.text.bitext import Bitext
from datamodules.text.pair_files import Pair, from_aligned

URL = "https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw"
NAMES = {"train": "train", "val": "val", "test": "test_2016_flickr"}
FILES = {
    "train.de": (2_110_398, "2c2b73fd2b548fbcde3a875e0a78d6ee94d498bfdee6bd3eae3945779e9ddf72"),
    "train.en": (1_801_238, "460a15fbd157e34a7a9957ee388c1ca247fe47af3ef25fb50442af6c274e0fc6"),
    "val.de": (75_981, "660e09eb7e1da2f856ea13ee5ad3cf6d36b3d5b0b733c857e94c5747a3dfc660"),
    "val.en": (63_297, "1f2a23d992769b5b3d209b0a10dd0b77c08cceb1f20dfb97ed0aafa49d107227"),
    "test_2016_flickr.de": (70_649, "4be6b5b3236b79c25475c6bb829800a7ce559e9ba7a1f6c2394fe4d40be46d16"),
    "test_2016_flickr.en": (62_076, "399a4382932c1aadd3ceb9bef1008d388a64c76d4ae4e9d4728c6f4301cac182"),
}


class Multi30k(Bitext):
    """Captions of photos from German to English, or the reverse: 29,000 train, 1,014 validation, 1,000 test (2016)."""

    def sources(self) -> list[Path]:
        return [_file(name) for name in FILES]

    def read(self, split: Split) -> list[Pair]:
        return self.complete(from_aligned(_file(f"{NAMES[split]}.de"), _file(f"{NAMES[split]}.en"), "utf-8"))


def _file(name: str) -> Path:
    packed = data_dir() / "multi30k" / f"{name}.gz"
    return packed if packed.exists() else fetched(RawFile(name, f"{URL}/{packed.name}", *FILES[name]), packed.parent)
