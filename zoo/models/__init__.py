"""One file per architecture, in folders by family."""

import importlib
import pkgutil
from functools import cache

from zoo.tasks import Task


@cache
def models() -> dict[str, type[Task]]:
    """Every model that a file in this package defines, by name."""
    found = {}
    for file in pkgutil.walk_packages(__path__, f"{__name__}."):
        for name, value in vars(importlib.import_module(file.name)).items():
            if isinstance(value, type) and issubclass(value, Task) and value.__module__ == file.name:
                found[name] = value
    return {name: model for name, model in found.items() if not name.startswith("_")}
