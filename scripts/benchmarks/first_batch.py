"""A callback that ends the process when the first batch is ready."""

import os
from typing import Any

import lightning as L


class Leave(L.Callback):
    def on_train_batch_start(self, *_: Any) -> None:
        os._exit(0)
