"""The user's own table."""

from typing import TYPE_CHECKING, Any

from datamodules.base import Split
from datamodules.splits import Size
from datamodules.tables import read_table
from datamodules.tabular.base import TableDataModule
from datamodules.user_files import UserFiles

if TYPE_CHECKING:
    import pandas as pd


class Table(UserFiles, TableDataModule):
    """Your CSV, TSV or xlsx file. A regressor takes the target as a number, and a classifier as a class.

    Args:
        path: The file, with a header that names its columns.
        target: The column to predict. PCA needs none.
        val_path: Validation rows, if they are not to come out of `path`.
        test_path: Test rows, if they are not to come out of `path`.
        test_size: Without a test_path: the rows held out for testing. By default a tenth, and none with a val_path.
        encoding: The files' encoding.
    """

    def __init__(
        self,
        path: str | None = None,
        target: str | None = None,
        val_path: str | None = None,
        test_path: str | None = None,
        test_size: int | float | None = None,
        encoding: str = "utf-8",
        **kwargs: Any,
    ) -> None:
        super().__init__(test_size=test_size, **kwargs)
        self.set_paths(path, val_path, test_path)
        self.target, self.encoding = target, encoding

    def held_out(self) -> dict[str, Size]:
        return self.shares(self.val_size, self.test_size)

    def read(self, part: Split) -> "pd.DataFrame":
        needed, texts = [self.target] if self.target else [], [*self.rules.categorical, self.group or ""]
        numeric = needed if self.dictated.get("target") == "number" else []
        return read_table(self.path_of(part), needed, self.encoding, texts, "Check --data.target.", numeric)
