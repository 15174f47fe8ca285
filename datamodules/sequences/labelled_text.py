"""The user's own texts with labels."""

from typing import Any

from datamodules.base import Split
from datamodules.errors import require
from datamodules.sequences.base import Example
from datamodules.sequences.own_files import OwnSequences
from datamodules.sequences.sentences import Sentences
from datamodules.tables import column_key
from datamodules.text.files import sentence


class LabelledText(OwnSequences, Sentences):
    """Your texts with a label each, from CSV, TSV or JSON Lines. Equal texts go to the same split.

    Args:
        text: The name of the column of texts.
        target: The name of the column of labels, which may be words or numbers.
    """

    def __init__(self, path: str | None = None, text: str = "text", target: str = "label", **kwargs: Any) -> None:
        super().__init__(path=path, **kwargs)
        require(column_key(text) != column_key(target), "--data.text and --data.target name the same column.")
        self.text, self.target = text, target

    def whole(self, split: Split) -> list[Example]:
        advice = "Name the columns with --data.text and --data.target."
        return [
            (sentence(text), label) for text, label in self.rows(self.path_of(split), self.text, self.target, advice)
        ]
