"""Progress on standard error: a bar in a terminal, one plain line anywhere else."""

import sys
from typing import Any

from tqdm import tqdm


def progress(description: str, **options: Any) -> tqdm:
    """A tqdm bar with the given options."""
    if not sys.stderr.isatty():
        print(description, file=sys.stderr, flush=True)
    return tqdm(desc=description, disable=None, leave=False, **options)
