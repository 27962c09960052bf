"""Finding a text and its copies in a string.

gitobo copies text into subjects and summaries on one line, and may cut it short with an ellipsis. So both
sides are compared as `one_line` would show them, and a start of the text that ends in an ellipsis counts.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice

from gitobo.sync.purge.marker import REPLACEMENT
from gitobo.sync.purge.spans import Span
from gitobo.text import one_line, places_in_one_line

# A shorter start of the text is as likely to be the start of something else.
_SHORTEST_CUT = 5
_LONGEST_CUT = 200
# A field's value that is shorter than this may stand in other text by chance.
_DISTINCT_LENGTH = 12
_MOST_PARAGRAPHS = 20
_PLAIN = re.compile("[A-Za-z0-9]+")
_PARAGRAPH_END = re.compile(r"\S(?=\s*\n\s*\n)")
# How gitobo sets a copy off from its own words: "item 1: done (Title)", "Approved TK-1: Title", "- Title".
_OPENING = re.compile(r"(?:\(|[:-] )\Z")
_CLOSING = re.compile(r" \(|\s*$", re.MULTILINE)


class Where(Enum):
    """What kind of string is searched, which decides what counts as an occurrence."""

    # Text that the user gave counts wherever it stands.
    ANYWHERE = auto()
    # In a later version of the purged field, only a whole old value counts, and only as whole words.
    IN_THE_FIELD = auto()
    # Elsewhere its first lines count too, but a short value must be set off as gitobo's own copies are.
    IN_A_COPY = auto()


def _starts(line: str, wanted: str, begin: int = 0, end: int | None = None) -> Iterator[int]:
    while (begin := line.find(wanted, begin, end)) >= 0:
        yield begin
        begin += 1


def _counts(value: str, start: int, end: int, where: Where) -> bool:
    if where is Where.ANYWHERE:
        return True
    if value[start - 1 : start].isalnum() or value[end : end + 1].isalnum():
        return False
    is_a_line = value[start - 1 : start] in ("", "\n") and _CLOSING.match(value, end)
    return where is Where.IN_THE_FIELD or bool(is_a_line or _OPENING.search(value, max(start - 2, 0), start))


class TextMatcher:
    """Finds the texts that are to be purged, and shortened copies of them, in strings."""

    def __init__(self) -> None:
        # Each text on one line, and whether it is whole or only the first lines of one.
        self._texts: dict[str, bool] = {}
        self._clues: set[bytes] = set()

    def __bool__(self) -> bool:
        return bool(self._texts)

    def add(self, text: str, *, with_first_lines: bool) -> None:
        """Add a text to look for.

        A title or a summary may be the first line or the first paragraphs of a field.
        """
        text, line = text.strip(), one_line(text)
        if line in ("", REPLACEMENT) or self._texts.get(line):
            return
        self._texts[line] = True
        self._clues.add(max(_PLAIN.findall(line[:_SHORTEST_CUT]), key=len, default="").encode())
        if with_first_lines:
            ends = (found.end() for found in islice(_PARAGRAPH_END.finditer(text), _MOST_PARAGRAPHS))
            for start in (text.partition("\n")[0], *(text[:end] for end in ends)):
                if len(start := one_line(start)) >= _SHORTEST_CUT:
                    self._texts.setdefault(start, False)

    def may_be_in(self, data: bytes) -> bool:
        """A quick test on a file's bytes. An escape there may stand for any character."""
        return b"\\u00" in data or b"\x1b" in data or any(clue in data for clue in self._clues)

    def find(self, value: str, where: Where) -> list[tuple[Span, bool]]:
        """Each span of the value, and whether it holds a whole text."""
        line, found = one_line(value), []
        for text, is_whole in self._texts.items():
            if where is Where.IN_THE_FIELD and not is_whole:
                continue
            found += [(start, start + len(text), is_whole, False) for start in _starts(line, text)]
            for cut in _starts(line, "…"):
                starts = _starts(line, text[:_SHORTEST_CUT], max(cut - _LONGEST_CUT, 0), cut)
                found += [(start, cut, False, True) for start in starts if text.startswith(line[start:cut])]
        places = places_in_one_line(value) if found else []
        spans: list[tuple[Span, bool]] = []
        for start, end, is_whole, is_cut in sorted(found, key=lambda each: (each[0], -each[1], not each[2])):
            # A whole value goes with the white space around it, as it does where its field is purged.
            span = (0, len(value)) if end - start == len(line) else (places[start], places[end - 1] + 1)
            is_inside_last = spans and span[1] <= spans[-1][0][1]
            if not is_inside_last and (
                is_cut or end - start >= _DISTINCT_LENGTH or _counts(value, *span, where)
            ):
                spans.append((span, is_whole))
        return spans
