"""The lines around a location, for a person to read."""

from typing import NamedTuple

from gitobo.code.anchor import CodeLocation
from gitobo.code.texts import Texts
from gitobo.store import Snapshot

_AROUND = 3
_MOST_LINES, _WIDEST = 40, 800


class ExcerptLine(NamedTuple):
    number: int
    text: str
    is_marked: bool


def excerpt(view: Snapshot, location: CodeLocation | None) -> list[ExcerptLine]:
    """Empty unless the code was found, so that other code is never shown in its place."""
    if location is None or not location.is_found or location.anchor.is_area:
        return []
    if (text := Texts.of(view).get(location.path)) is None:
        return []
    marked = range(location.line, max(location.line, location.end_line) + 1)
    first = max(location.line - _AROUND, 1)
    last = min(max(marked[-1] + _AROUND, first + 2 * _AROUND), first + _MOST_LINES - 1, text.line_count)
    return [
        ExcerptLine(number, line[:_WIDEST].decode(errors="replace").removesuffix("\r"), number in marked)
        for number, line in enumerate(text.written(first, last), first)
    ]
