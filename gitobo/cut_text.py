"""Cuts long texts in a reply short, and recognises such a text when it is sent back.

A cut text ends in a notice with a cursor: a hash of the whole text, and the place of the cut. With it an
agent can read the rest, and the store can tell that the text stands for one that it holds.
"""

import hashlib
import re
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar, cast

from gitobo.errors import NotFound
from gitobo.text import budget_length, quoted, start_within

T = TypeVar("T")

# Every notice holds these bytes, which are quick to look for.
SIGN = b"call oboe_read_more with cursor="
_NOTICE = re.compile(rf"… \[cut: [0-9,]+ more characters; {SIGN.decode()}([0-9a-f]{{12}}):([0-9]{{1,9}})\]")
_CURSOR = re.compile(r"([0-9a-f]{12}):([0-9]{1,9})")
_NOTICE_LENGTH = 100
# No text is cut shorter than this, so ids, names and titles always stay whole.
_SHORTEST = 400
_MOST_KEPT_CHARS = 16_000_000


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _notice(text: str, end: int) -> str:
    return f"… [cut: {len(text) - end:,} more characters; {SIGN.decode()}{_hash(text)}:{end}]"


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _with_texts(value: T, change: Callable[[str], str]) -> T:
    """A copy of a JSON value with each string changed. A subclass of dict keeps its class."""
    if isinstance(value, str):
        return cast(T, change(value))
    if isinstance(value, dict):
        return cast(T, type(value)({name: _with_texts(each, change) for name, each in value.items()}))
    return cast(T, [_with_texts(each, change) for each in value]) if isinstance(value, list) else value


def _cut(text: str, length: int, start: int = 0) -> str:
    """The text from `start` on, with a notice in place of whatever does not fit `length`."""
    rest = text[start : start + length + 1]
    if budget_length(rest) <= length:
        return rest
    shown = start_within(rest, length - _NOTICE_LENGTH)
    return shown + _notice(text, start + len(shown))


class CutTexts:
    """Cuts texts, and keeps the latest ones in memory so that the rest can be read."""

    def __init__(self) -> None:
        self._whole: dict[str, str] = {}
        self._chars = 0
        self._lock = threading.Lock()

    def cut(self, text: str, length: int, start: int = 0) -> str:
        shown = _cut(text, length, start)
        if shown != text[start:]:
            key = _hash(text)
            with self._lock:
                self._chars += len(text) - len(self._whole.pop(key, ""))
                self._whole[key] = text
                while self._chars > _MOST_KEPT_CHARS and len(self._whole) > 1:
                    self._chars -= len(self._whole.pop(next(iter(self._whole))))
        return shown

    def cut_each(self, value: T, length: int) -> T:
        return _with_texts(value, lambda text: self.cut(text, max(length, _SHORTEST)))

    def fit(self, value: T, render: Callable[[T], str], room: int) -> str:
        """The rendered value within `room`. Its longest texts are cut, all to the same length.

        If it is too long even then, as with thousands of short texts, the rendering is cut as a whole.
        """
        whole = render(value)
        if budget_length(whole) <= room:
            return whole

        def length_at(most: int) -> int:
            return budget_length(render(_with_texts(value, lambda text: _cut(text, most))))

        lengths = range(_SHORTEST, room, 100)
        fitting = bisect_right(lengths, room, key=length_at)
        return render(self.cut_each(value, lengths[fitting - 1])) if fitting else self.cut(whole, room)

    def read_on(self, cursor: str, length: int) -> str:
        found = _CURSOR.search(cursor)
        if not (found and (text := self._whole.get(found[1])) and int(found[2]) < len(text)):
            raise NotFound(
                f"This server has no text for the cursor {quoted(cursor)}.",
                "Repeat the call whose reply was cut, and use the cursor in that reply.",
            )
        return self.cut(text, length, int(found[2]))


def uncut(document: dict[str, Any], stored: Mapping[str, Any]) -> dict[str, Any]:
    """The document, with each text that is exactly a cut version of a stored one made whole again."""
    by_hash = {_hash(text): text for text in _texts(stored)}

    def restored(text: str) -> str:
        notice = _NOTICE.search(text, max(len(text) - _NOTICE_LENGTH, 0))
        if notice and (whole := by_hash.get(notice[1])):
            end = int(notice[2])
            return whole if text == whole[:end] + _notice(whole, end) else text
        return text

    return _with_texts(document, restored)


def has_new_cut(document: Mapping[str, Any], stored: Mapping[str, Any]) -> bool:
    """Whether the document holds a cut text that the stored one does not."""
    return any(map(_NOTICE.search, set(_texts(document)).difference(_texts(stored))))
