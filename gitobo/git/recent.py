"""What was last read from the repository. An object never changes, so nothing here can go out of date."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
# Bytes in git. Parsed, they take up to ten times as much.
_ROOM = 2_000_000


class Recent:
    """Two generations. When the newer is full, whatever is only in the older is dropped."""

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
        if self._size > _ROOM // 2:
            self._newer, self._older, self._size = {}, self._newer, size
        self._newer[key] = value, size
