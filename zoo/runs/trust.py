"""Which classes a checkpoint may name. It is somebody's file, and importing a name runs code."""

import sys
from collections.abc import Collection, Iterator
from typing import Any
from unittest import mock

import lightning as L
from jsonargparse import ArgumentError, ArgumentParser, Namespace, set_parsing_settings
from jsonargparse._common import parsing_settings

from datamodules.errors import UserError, require

TRUSTED = (
    "zoo",
    "datamodules",
    "torchvision.transforms",
    *(
        f"lightning.pytorch.{part}"
        for part in ("accelerators", "callbacks", "loggers", "plugins", "profilers", "strategies")
    ),
    *(f"lightning.fabric.{part}" for part in ("loggers", "plugins")),
)


def parse_saved(parser: ArgumentParser, config: dict[str, Any], named: Collection[str] = ()) -> Namespace:
    """Parse a checkpoint's configuration. It may name trusted classes, the `named` ones, and ones already imported."""
    allowed = [*TRUSTED, *named]
    for path in _class_paths(config):
        if not any(path == entry or path.startswith(f"{entry}.") for entry in allowed):
            require(
                _is_imported(path),
                f"The checkpoint names the class {path}, which is not part of this package.\nIf you trust it, name it "
                "again (by --model, --data or the run's --config), or in Python import it first.",
            )
            allowed.append(path)
    # A plain string can be an import path too, so the parser itself is held to the list.
    with mock.patch.dict(parsing_settings):
        set_parsing_settings(
            import_path_denylist=["*"], import_path_allowlist=allowed, validate_subclass_spec_in_any=True
        )
        try:
            return parser.parse_object(config)
        except (ArgumentError, ImportError) as error:
            cause = next((line.strip(" -") for line in str(error).splitlines() if "not allowed" in line), str(error))
            raise UserError(f"The checkpoint's configuration is refused: {cause.partition(', denied')[0]}") from error


def _class_paths(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if "class_path" in value:
            yield str(value["class_path"])
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _class_paths(item)


def _is_imported(path: str) -> bool:
    module, _, name = path.rpartition(".")
    found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    return isinstance(found, type) and issubclass(found, L.LightningModule | L.LightningDataModule | L.Callback)
