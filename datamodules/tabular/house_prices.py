"""Sales of houses in Ames, Iowa (De Cock 2011), as Kaggle's competition has them."""

from pathlib import Path
from typing import Any

from datamodules.base import Split
from datamodules.download import RawFile, fetch, fetched
from datamodules.storage import data_dir
from datamodules.tabular.table import Table

URL = "https://d2l-data.s3-accelerate.amazonaws.com"
SOLD, UNSOLD = (
    RawFile(f"kaggle_house_pred_{name}.csv", f"{URL}/kaggle_house_pred_{name}.csv", size, sha256)
    for name, size, sha256 in (
        ("train", 460_676, "1e18addf81e5e4d347cc17ee6075bbe4a42b7fa26b9e5b063e8f692a5f929d41"),
        ("test", 451_405, "8fdd3d829d4d986b58f845c9553b225e67dd8383624d90fb6ca1d4bed5798c1e"),
    )
)


class HousePrices(Table):
    """1,460 houses with 79 columns and their prices. The competition's test file has none, and is for `predict`."""

    def __init__(
        self, test_size: int | float | None = 0, log_skewed: bool = True, log_target: bool = True, **kwargs: Any
    ) -> None:
        options: dict[str, Any] = {"test_size": test_size, "log_skewed": log_skewed, "log_target": log_target}
        super().__init__(
            path=None, target="SalePrice", val_path=None, test_path=None, encoding="utf-8", **options, **kwargs
        )

    def path_of(self, split: Split) -> Path:
        fetch([UNSOLD], folder := data_dir() / "kaggle-house")
        return fetched(SOLD, folder)
