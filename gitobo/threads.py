"""Running work in other threads while this one waits for a child process, the disk or SQLite."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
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


def start(pool: Executor, function: Callable[[], T]) -> Future[T]:
    """Run a function in the pool, or here and now if the interpreter is ending and starts no more threads."""
    try:
        return pool.submit(function)
    except RuntimeError:
        done = Future[T]()
        done.set_result(function())
        return done


def one_ahead(produce: Callable[[], T], has_more: Callable[[], bool]) -> Generator[T, None, None]:
    """The results of `produce`, at least one. A thread makes the next while the caller uses the last."""
    latest = produce()
    while has_more():
        # A pool for each call, since one that failed to start its thread would make that call again later.
        with ThreadPoolExecutor(1) as pool:
            following = start(pool, produce)
            yield latest
        latest = following.result()
    yield latest
