"""The character spans that a purge replaces, and how offsets convert before and after the replacement.

Spans always count the characters of the original file, and spans that touch become one replacement. So a
history depends only on which markers it has had, and not on the order in which they came.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping

from gitobo.sync.purge.marker import REPLACEMENT, Marker

Span = tuple[int, int]


def joined(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that touch or overlap made one, and without empty ones."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        elif start < end:
            result.append((start, end))
    return result


def _translate(span: Span, sources: list[Span], targets: list[Span]) -> Span:
    """A span's place in the other text. An end that lies inside a replacement moves out to its edge."""

    def moved(position: int, edge: int) -> int:
        number = bisect_right(sources, (position, position)) - 1
        if number < 0:
            return position
        beyond = position - sources[number][1]
        return targets[number][edge] if beyond < 0 else targets[number][1] + beyond

    return moved(span[0], 0), moved(span[1], 1)


class ReplacedSpans:
    """One file of `size` characters, in which these spans have been replaced."""

    def __init__(self, size: int, spans: Iterable[Span] = ()) -> None:
        self.size, self.spans = size, joined(spans)
        self._places: list[Span] = []
        self.length = size
        for start, end in self.spans:
            place = start + self.length - size
            self._places.append((place, place + len(REPLACEMENT)))
            self.length += len(REPLACEMENT) - (end - start)

    def to_original(self, span: Span) -> Span:
        return _translate(span, self._places, self.spans)

    def to_present(self, span: Span) -> Span:
        return _translate(span, self.spans, self._places)

    def covers(self, span: Span) -> bool:
        number = bisect_right(self.spans, (span[0], self.size + 1)) - 1
        return number >= 0 and span[1] <= self.spans[number][1]

    def replace(self, text: str, wanted: "ReplacedSpans") -> str:
        """The file's present text, with the further spans of `wanted` replaced too."""
        pieces, done = [], 0
        for start, end in map(self.to_present, wanted.spans):
            pieces += [text[done:start], REPLACEMENT]
            done = end
        return "".join([*pieces, text[done:]])


class Spans:
    """All that some markers name, by commit, path and the file's original size."""

    def __init__(self, markers: Iterable[Marker]) -> None:
        found: dict[tuple[str, str, int], list[Span]] = defaultdict(list)
        for marker in markers:
            for each in marker.occurrences:
                spans = found[each.commit, each.path, each.size]
                spans += [(each.start, each.end)] if 0 <= each.start <= each.end <= each.size else []
        self._files: dict[str, dict[str, dict[int, ReplacedSpans]]] = {}
        for (commit, path, size), spans in found.items():
            self._files.setdefault(commit, {}).setdefault(path, {})[size] = ReplacedSpans(size, spans)

    def __bool__(self) -> bool:
        return bool(self._files)

    def of(self, commit: str) -> Mapping[str, Mapping[int, ReplacedSpans]]:
        return self._files.get(commit, {})

    def of_file(self, commit: str, path: str, size: int) -> ReplacedSpans:
        return self.of(commit).get(path, {}).get(size) or ReplacedSpans(size)

    def behind(self, commit: str, path: str, text: str) -> ReplacedSpans:
        """The spans that these markers have replaced in a file that now has this text."""
        versions = self.of(commit).get(path, {}).values()
        return next((each for each in versions if each.length == len(text)), ReplacedSpans(len(text)))
