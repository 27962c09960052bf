"""A file as a list of line hashes, and the fingerprint by which one of its lines is recognised later.

White space and blank lines never count. Nor, in finding a line, does what a formatter changes: the kind of
quote, a last comma and a comment at the end. Those do count in judging whether its text is still the same.
An *index* here is a position among the lines that are not blank.
"""

import re
import struct
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress, count, groupby, islice
from operator import sub
from typing import NamedTuple
from zlib import crc32

from gitobo.git.files import File

NEIGHBOURS = 3
ENCLOSING_SCORE = 3
BEST_SCORE = 2 * NEIGHBOURS + ENCLOSING_SCORE
SAMPLE_SIZE = 8
# A line that is repeated more often than this is not compared with each of its twins.
_MOST_TWINS = 64

_BOM = b"\xef\xbb\xbf"
_WHITE_SPACE = b" \t\r\f\v"
_ONE_QUOTE = bytes.maketrans(b"'", b'"')
_COMMENT_AT_END = re.compile(rb" (?:#|//) .*")
# The statements that many languages open a block with. They come and go around a line, and name nothing.
_CONTROL_FLOW = re.compile(
    rb"\s*(?:async )?(?:if|else|elif|elsif|unless|for|foreach|while|do|loop|try|except|catch|finally|with"
    rb"|using|switch|match|case|when|begin|select)\b"
)
_HEAD = re.compile(rb"[^(\[{=]{0,20}")
# These lines say nothing by their indentation: brackets, comments, preprocessor lines and labels of C++.
_OPENS_NOTHING = (b")", b"]", b"}", b"{", b"#", b"//", b"/*", b"*", b"public:", b"private:", b"protected:")
# A function is known by the word before its parameters, since those and its modifiers change more often.
# A call such as `describe("a cart", …` is known by its whole line.
_FUNCTION_NAME = re.compile(rb"""\b\w++(?=(?:<[^<>()]*>)?\((?!["'`]))""")


def to_hex(hashes: Sequence[int]) -> str:
    return struct.pack(f">{len(hashes)}I", *hashes).hex()


def from_hex(text: str) -> tuple[int, ...]:
    """A damaged text gives nothing."""
    try:
        return struct.unpack(f">{len(text) // 8}I", bytes.fromhex(text))
    except (ValueError, struct.error):
        return ()


def _indexes_by_value(values: Iterable[int]) -> dict[int, list[int]]:
    found = defaultdict(list)
    for index, value in enumerate(values):
        found[value].append(index)
    return found


def _name_of(opener: bytes) -> bytes:
    words = opener.split(None, 2)
    if words[0] == b"class" and len(words) > 1:  # with or without its bases
        return words[1].partition(b"(")[0].rstrip(b":{")
    function = _FUNCTION_NAME.search(opener)
    return function[0] if function else opener.translate(_ONE_QUOTE, _WHITE_SPACE).rstrip(b":{")


def _clues(line: int, above: Sequence[int], below: Sequence[int], enclosing: int) -> list[int]:
    # Above 32 bits, so that a clue is never taken for the hash of a line.
    return [((line >> 2) + 1 << 32) + other for other in (*above[:1], *below[:1], enclosing) if other]


class Fingerprint(NamedTuple):
    """A range of lines, known by its first line that is not blank, and by what stands around that."""

    line: int
    # Nearest first.
    above: tuple[int, ...]
    below: tuple[int, ...]
    # Of the two outermost lines that enclose it, such as a class and a method. 0 if there are none.
    enclosing: int
    # Twelve bits for how the line begins, which an edit or a new line break seldom changes.
    head: int = 0
    # How many lines the range has that are not blank, and one hash of them all.
    length: int = 1
    whole: int = 0
    # From that first line to the line that the caller named, which may be blank.
    offset: int = 0
    # How many other lines of the file had the same text, how many of those came first, and the best score
    # among them. Without that score, the surviving twin of a deleted line would pass for it.
    twins: int = 0
    twins_before: int = 0
    twin_score: int = 0

    @property
    def clues(self) -> list[int]:
        """The line paired with each nearest neighbour and with its enclosing lines. Searches go by these."""
        return _clues(self.line, self.above, self.below, self.enclosing)

    def encoded(self) -> str:
        hashes = ([self.line], self.above, self.below, [self.enclosing], [self.whole])
        numbers = (self.head, self.length, self.offset, self.twins, self.twins_before, self.twin_score)
        return ",".join([*map(to_hex, hashes), *map(str, numbers)])

    @classmethod
    def decoded(cls, text: str) -> "Fingerprint | None":
        try:
            parts = text.split(",")
            (line,), above, below, (enclosing,), (whole,) = map(from_hex, parts[:5])
            head, length, offset, twins, before, score = map(int, parts[5:11])
        except ValueError:
            return None
        return cls(line, above, below, enclosing, head, max(length, 1), whole, offset, twins, before, score)


class Text:
    def __init__(self, file: File) -> None:
        self.blob = file.blob
        data = file.data.removeprefix(_BOM)
        self._written = data.split(b"\n")
        self.line_count = len(self._written) - (not self._written[-1])
        self._unindented = list(map(bytes.lstrip, self._written))
        loose = _COMMENT_AT_END.sub(b"", b"\n".join(self._unindented)).translate(_ONE_QUOTE, _WHITE_SPACE)
        self.lines = list(compress(loose.replace(b",\n", b"\n").split(b"\n"), self._unindented))
        self.hashes = list(map(crc32, self.lines))
        self._indexes: dict[int, list[int]] = {}

    @cached_property
    def numbers(self) -> list[int]:
        """The line number of each index."""
        return list(compress(count(1), self._unindented))

    @cached_property
    def distinct(self) -> set[int]:
        return set(self.hashes)

    @cached_property
    def sample(self) -> tuple[int, ...]:
        """The smallest hashes. Two files share about as large a part of these as they do of their lines."""
        runs = groupby(self._by_hash, self.hashes.__getitem__)
        return tuple(each for each, _ in islice(runs, SAMPLE_SIZE))

    @cached_property
    def _by_hash(self) -> list[int]:
        return sorted(range(len(self.hashes)), key=self.hashes.__getitem__)

    def indexes_of(self, line: int) -> list[int]:
        """Most files are asked for a line or two, so this searches a sorted list and builds no table."""
        if line not in self._indexes:
            order, hash_at = self._by_hash, self.hashes.__getitem__
            first = bisect_left(order, line, key=hash_at)
            self._indexes[line] = order[first : bisect_right(order, line, first, key=hash_at)]
        return self._indexes[line]

    @cached_property
    def enclosing(self) -> list[int]:
        """For each index, a hash of the two outermost lines whose blocks hold it, found by indentation.

        A line that opens a block counts as inside it.
        """
        lines, indents = self.lines, map(sub, map(len, self._written), map(len, self._unindented))
        found: list[int] = []
        blocks: list[tuple[int, int]] = []  # the indentation and the hash of each open block, two at most
        last_indent, inside = 0, 0
        for index, indent in enumerate(compress(indents, self._unindented)):
            if indent == last_indent or lines[index].startswith(_OPENS_NOTHING):
                continue
            if indent < last_indent:
                found += [inside] * (index - len(found))
                while blocks and blocks[-1][0] >= indent:
                    blocks.pop()
                inside = blocks[-1][1] if blocks else 0
            elif len(blocks) < 2:
                opener = index - 1
                while opener >= 0 and lines[opener].startswith(_OPENS_NOTHING):
                    opener -= 1
                if opener >= 0 and not _CONTROL_FLOW.match(text := self._written[self.numbers[opener] - 1]):
                    found += [inside] * (opener - len(found))
                    inside = crc32(_name_of(text), inside)
                    blocks.append((last_indent, inside))
            last_indent = indent
        return found + [inside] * (len(lines) - len(found))

    @cached_property
    def _blocks(self) -> dict[int, list[int]]:
        return _indexes_by_value(self.enclosing)

    def inside(self, enclosing: int) -> list[int]:
        """The indexes of the lines that have these enclosing lines."""
        return self._blocks.get(enclosing, []) if enclosing else []

    def written(self, first: int, last: int) -> list[bytes]:
        """These lines as they are in the file, by their numbers."""
        return self._written[first - 1 : last]

    def above(self, index: int) -> tuple[int, ...]:
        return tuple(self.hashes[max(index - NEIGHBOURS, 0) : index][::-1])

    def below(self, index: int) -> tuple[int, ...]:
        return tuple(self.hashes[index + 1 : index + 1 + NEIGHBOURS])

    def around(self, index: int) -> Fingerprint:
        """The fingerprint of one line, without a look at its twins."""
        return Fingerprint(self.hashes[index], self.above(index), self.below(index), self.enclosing[index])

    def hash_of_range(self, index: int, length: int) -> int:
        lines = (self._written[number - 1] for number in self.numbers[index : index + length])
        return crc32(b"\n".join(lines).translate(None, _WHITE_SPACE))

    def head(self, index: int) -> int:
        found = _HEAD.match(self.lines[index])
        return crc32(found[0] if found else b"") & 0xFFF

    def index_at(self, line: int) -> int:
        """Of the first line from this one on that is not blank, or else of the last such line."""
        return min(bisect_left(self.numbers, line), len(self.lines) - 1)

    def fingerprint(self, line: int, end_line: int = 0) -> Fingerprint | None:
        """None if the file has no such line."""
        if not self.lines or not 0 < line <= self.line_count:
            return None
        index = self.index_at(line)
        length = max(bisect_left(self.numbers, end_line + 1) - index, 1)
        plain, same = self.around(index), self.indexes_of(self.hashes[index])
        rivals = [each for each in self.candidates(plain) if each != index]
        best = max((self.score(plain, each) for each in rivals), default=0)
        return plain._replace(
            head=self.head(index),
            length=length,
            whole=self.hash_of_range(index, length),
            offset=line - self.numbers[index],
            twins=len(same) - 1,
            twins_before=bisect_left(same, index),
            twin_score=BEST_SCORE if len(rivals) >= _MOST_TWINS - 1 else best,
        )

    def clues_at(self, index: int) -> list[int]:
        before, after = self.hashes[max(index - 1, 0) : index], self.hashes[index + 1 : index + 2]
        return _clues(self.hashes[index], before, after, self.enclosing[index])

    @cached_property
    def by_clue(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for index in range(len(self.hashes)):
            for clue in self.clues_at(index):
                found[clue].append(index)
        return found

    def candidates(self, wanted: Fingerprint) -> list[int]:
        """The indexes of the lines with that text. Of a very common line, those that share a rare clue."""
        same = self.indexes_of(wanted.line)
        if len(same) < _MOST_TWINS:
            return same
        sharing = sorted((self.by_clue.get(clue, []) for clue in wanted.clues), key=len)
        rare = {index for each in sharing if len(each) < _MOST_TWINS for index in each}
        return sorted(rare) if rare else (sharing[-1] if sharing else same)[:_MOST_TWINS]

    def shared(self, wanted: Fingerprint, index: int) -> tuple[int, int, bool]:
        """How many neighbours above and below a line has of those wanted, and if it is enclosed the same."""
        above, below = self.above(index), self.below(index)
        return (
            min(sum(map(above.__contains__, wanted.above)), sum(map(wanted.above.__contains__, above))),
            min(sum(map(below.__contains__, wanted.below)), sum(map(wanted.below.__contains__, below))),
            wanted.enclosing == self.enclosing[index] != 0,
        )

    def score(self, wanted: Fingerprint, index: int) -> int:
        above, below, enclosed = self.shared(wanted, index)
        return above + below + ENCLOSING_SCORE * enclosed
