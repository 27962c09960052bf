"""In-memory caches for a long-lived process: parsed git objects, and answers that expire."""

import os
import stat
import time
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
# Bytes as git stores them. Parsed, they take up to ten times as much.
_CAPACITY = 2_000_000

# Parsing a path, and then making its text and its hash again, is a tenth of a short call.
as_path = lru_cache(64)(Path)


class ObjectCache:
    """Recently parsed git objects. An object never changes, so no entry goes out of date.

    There are two generations. When the newer is full, whatever is only in the older is dropped.
    """

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._newer: dict[object, tuple[Any, int]] = {}
        self._older: dict[object, tuple[Any, int]] = {}
        self._size = 0

    def get(self, key: object, read: Callable[[], tuple[T, int]]) -> T:
        """`read` gives the value and its size."""
        if (entry := self._newer.get(key)) is None:
            entry = self._older.get(key) or read()
            self.put(key, *entry)
        value: T = entry[0]
        return value

    def put(self, key: object, value: object, size: int) -> None:
        self._size += size
        if self._size > _CAPACITY // 2:
            self._newer, self._older, self._size = {}, self._newer, size
        self._newer[key] = value, size


class Expiry:
    """When a cached answer is out of date: once one of the paths changes, or the seconds have passed."""

    def __init__(self, paths: Iterable[Path], seconds: float) -> None:
        self._paths = [os.fspath(path) for path in paths]
        self._versions = list(map(_version, self._paths))
        self._deadline = time.monotonic() + seconds

    def has_passed(self) -> bool:
        return time.monotonic() >= self._deadline or self._versions != list(map(_version, self._paths))


def _version(path: str) -> object:
    """A folder counts as changed only when it is made, removed or replaced."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    if stat.S_ISDIR(status.st_mode):
        return status.st_ino
    return status.st_ino, status.st_mtime_ns, status.st_size
