"""Running a function that mostly waits for a child process on many values at once."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
V = TypeVar("V")
_MOST_THREADS = 8


@contextmanager
def in_threads(function: Callable[[V], T], values: Iterable[V]) -> Iterator[Iterator[T]]:
    """The results, in order. Leaving the block, as Ctrl-C does, drops the calls that have not begun."""
    pool = ThreadPoolExecutor(min(2 * (os.cpu_count() or 1), _MOST_THREADS))
    try:
        yield pool.map(function, values)
    finally:
        pool.shutdown(cancel_futures=True)
