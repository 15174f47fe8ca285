"""The citation graphs of Sen et al. 2008, with the split of Yang, Cohen and Salakhutdinov 2016."""

from typing import Any

from datamodules.download import RawFile, fetched
from datamodules.errors import choose
from datamodules.graphs.base import GraphDataModule
from datamodules.graphs.graph import Graph
from datamodules.graphs.pickles import PARTS, read_planetoid
from datamodules.storage import data_dir

URL = "https://github.com/kimiyoung/planetoid/raw/master/data"
CORA = {
    "allx": (257_305, "9419ba2f26f5c35243db64aba110e0f35a04851609e0dc5433450676ca6b8543"),
    "ally": (47_959, "2b998f5cc7fedc86e7f97ca2498f47a1ffc1462c29e2d578b23bf3f62b6e7d71"),
    "tx": (148_025, "b9afbaa4a400df991f6f02ef677e1e44da55ffc04801fd02f9e673987829226a"),
    "ty": (28_135, "41f5ac76596a1699cc33f53084a2419e92961c42bb75f36fc38e616d348532ad"),
    "y": (4_054, "94465c14eb53e04ca262198dcbb2521ee8af60fb3f3d546cd6ca24a511b0e7d1"),
    "graph": (59_847, "58f13302f39dde8852dad6fe6d15b89b077b6d7f837626bce671ef80344b383d"),
    "test.index": (5_000, "297ce89af2b51a6a194181c7dbe1796c6a1cf9cd9349a88383b1b1e227867875"),
}
HASHES: dict[str, dict[str, Any]] = {"cora": CORA, "citeseer": {}, "pubmed": {}}


class Planetoid(GraphDataModule):
    """Papers as bags of words, joined by citations: 20 nodes of each class train, 500 validate and 1,000 test.

    Args:
        name: cora, citeseer or pubmed.
    """

    def __init__(self, name: str = "cora", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.graph_name = name.lower()
        self.hashes = choose("graph", self.graph_name, HASHES)

    def read(self) -> Graph:
        folder = data_dir() / self.graph_name / "planetoid"
        for part in PARTS:
            file = f"ind.{self.graph_name}.{part}"
            fetched(RawFile(file, f"{URL}/{file}", *self.hashes.get(part, ())), folder)
        return read_planetoid(folder, self.graph_name)


class Cora(Planetoid):
    """2,708 papers on machine learning in 7 classes, with Planetoid's split."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(name="cora", **kwargs)
