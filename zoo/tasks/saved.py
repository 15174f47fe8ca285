"""The project's own part of a checkpoint: a format version, the configuration and the codec, all as plain data."""

from typing import Any

from datamodules.errors import require

FORMAT = 1


def section(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """The project's part of a checkpoint that is being written or read."""
    own = checkpoint.setdefault("zoo", {"format": FORMAT, "config": {}})
    require(
        own["format"] <= FORMAT,
        f"The checkpoint has format {own['format']}, and this release reads up to {FORMAT}. Upgrade lightning-zoo.",
    )
    return own


def plain_items(values: dict[str, Any]) -> dict[str, Any]:
    """The entries that are primitives throughout, and so load with `weights_only=True`."""
    return {name: value for name, value in values.items() if _is_plain(value)}


def _is_plain(value: Any) -> bool:
    if type(value) is dict:
        return all(map(_is_plain, value.items()))
    if type(value) in (list, tuple):
        return all(map(_is_plain, value))
    return value is None or type(value) in (bool, int, float, str)


def class_path(cls: type) -> str:
    """How a checkpoint names a class. Models go by their short public name, which outlives a moved file."""
    return f"zoo.{cls.__name__}" if cls.__module__.startswith("zoo.models.") else f"{cls.__module__}.{cls.__qualname__}"
