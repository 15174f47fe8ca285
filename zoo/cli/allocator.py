"""Has glibc keep freed memory. By default it unmaps each large tensor, and the next step faults its pages in again."""

import ctypes
import os
import platform
import threading
import time
from pathlib import Path
from typing import Any, ClassVar

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4  # from malloc.h
SLACK, SECONDS_BETWEEN = 3, 0.25
COUNTS = ("arena", "ordblks", "smblks", "hblks", "hblkhd", "usmblks", "fsmblks", "uordblks", "fordblks", "keepcost")


class _Info(ctypes.Structure):
    _fields_: ClassVar[Any] = [(name, ctypes.c_size_t) for name in COUNTS]


def keep_freed_memory() -> None:
    """For the rest of this process, where the C library allows it."""
    if platform.libc_ver()[0] == "glibc" and hasattr(libc := ctypes.CDLL(None), "mallinfo2"):
        libc.mallinfo2.restype = _Info
        for option, value in {M_TRIM_THRESHOLD: 2**31 - 1, M_MMAP_THRESHOLD: 2**20, M_MMAP_MAX: 0}.items():
            libc.mallopt(option, value)
        if Path("/sys/kernel/mm/transparent_hugepage").exists():  # torch then faults 2 MB in at a time, not 4 kB
            os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
        threading.Thread(target=_bound_the_heap, args=[libc], daemon=True).start()


def _bound_the_heap(libc: Any) -> None:
    """An aligned block does not fit the hole that its like has left, so the heap could grow with every step.

    Once it is several times the most that has been in use, large blocks that fit no hole are mapped again.
    """
    most = 0
    while True:
        info = libc.mallinfo2()
        most = max(most, info.uordblks + info.hblkhd)
        libc.mallopt(M_MMAP_MAX, 2**16 * (info.arena > SLACK * most))
        time.sleep(SECONDS_BETWEEN)
