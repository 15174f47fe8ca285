"""Work on many threads. Pillow and numba let go of the interpreter while they compute."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

WORKERS = min(16, os.cpu_count() or 1)


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """The results in order. Unlike `Executor.map`, it holds only a few at a time."""
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(WORKERS) as workers:
        for item in items:
            pending.append(workers.submit(work, item))
            if len(pending) > 4 * WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
