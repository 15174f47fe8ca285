import platform

import pytest

from support import succeed

PROGRAM = """
import ctypes, time
from zoo.cli import allocator
allocator.SECONDS_BETWEEN = 0.001
allocator.keep_freed_memory()
libc = ctypes.CDLL(None)
libc.malloc.restype, libc.free.argtypes, libc.mallinfo2.restype = ctypes.c_void_p, [ctypes.c_void_p], allocator._Info
for step in range(100):  # each block is a little too large for the last one's hole, and something stays behind it
    block = libc.malloc(2**24 + 2**16 * step)
    wall = libc.sbrk(4096)
    time.sleep(0.005)
    libc.free(block)
print(libc.mallinfo2().arena // 2**24)
"""


@pytest.mark.skipif(platform.libc_ver() < ("glibc", "2.33"), reason="it is about glibc")
def test_holes_that_fit_nothing_do_not_grow_the_heap_without_end(tmp_path):
    (tmp_path / "holes.py").write_text(PROGRAM)
    assert int(succeed("holes.py").out) < 20
