"""Settings for a process that does nothing but run the zoo. Importing the packages never applies them."""

import ctypes
import gc
import logging
import os
import platform
import sys
import warnings

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from glibc's malloc.h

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
    if platform.libc_ver()[0] == "glibc":
        # By default each large tensor is unmapped when freed, and the next step faults all its pages in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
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
