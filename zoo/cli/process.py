"""Settings for a process that does nothing but run the zoo. Importing the packages never applies them."""

import gc
import logging
import os
import sys
import warnings

from zoo.cli.allocator import keep_freed_memory

# Lightning's advice about things that the zoo has already settled.
SETTLED = (
    r".*sync_dist=True",
    r".*smaller than the logging interval",
    r".*DistributedSampler",
    r".*LeafSpec",
    r".*callbacks used to create the checkpoint",
    r".*Total length of `list` across ranks is zero",
)


def prepare_process() -> None:
    """Make allocation cheap, let `--model my_file.MyNet` find the current folder, and quieten Lightning."""
    keep_freed_memory()
    sys.path.append(os.getcwd())  # noqa: PTH109  (last, so that no file there hides a library)

    gc.disable()  # the collector would walk the libraries' million objects again and again while they load
    import lightning  # noqa: F401

    gc.freeze()
    gc.enable()
    for name in ("lightning", "lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    for message in SETTLED:
        warnings.filterwarnings("ignore", message)
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
