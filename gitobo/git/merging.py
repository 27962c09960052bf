"""The clean merge of three versions of a text file, as `git merge-file` gives it.

Starting git for each file took two thirds of a large check. pygit2's `merge_trees` obeys attributes, under
which `merge=union` makes any merge clean, and its `merge_file_from_index` takes only stored UTF-8 blobs. So
libgit2, which has git's diff code, finds each side's hunks, and they are put together here.
"""

from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import NamedTuple

import pygit2
from pygit2.enums import DiffOption


class _Hunk(NamedTuple):
    """One side replaces the ancestor's lines from `start` up to `end` with `text`."""

    start: int
    end: int
    side: int
    text: bytes


def _hunks(ancestor: bytes, version: bytes, side: int) -> Iterator[_Hunk]:
    lines = BytesIO(version).readlines()
    for hunk in pygit2.Patch.create_from(
        ancestor, version, flag=DiffOption.FORCE_TEXT, context_lines=0
    ).hunks:
        # Lines count from 1, and an empty range is named by the line before it.
        old, new = hunk.old_start - bool(hunk.old_lines), hunk.new_start - bool(hunk.new_lines)
        yield _Hunk(old, old + hunk.old_lines, side, b"".join(lines[new : new + hunk.new_lines]))


def _regions(hunks: Iterable[_Hunk]) -> Iterator[tuple[int, int, list[_Hunk]]]:
    """The runs of hunks that overlap or touch, each with the lines that it spans."""
    region, end = list[_Hunk](), 0
    for hunk in sorted(hunks):
        if region and hunk.start > end:
            yield region[0].start, end, region
            region = []
        region.append(hunk)
        end = max(end, hunk.end)
    if region:
        yield region[0].start, end, region


def _applied(lines: list[bytes], start: int, end: int, hunks: Iterable[_Hunk]) -> bytes:
    pieces = []
    for hunk in hunks:
        pieces += [*lines[start : hunk.start], hunk.text]
        start = hunk.end
    return b"".join([*pieces, *lines[start:end]])


def merge_text(ancestor: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """The merged text, or None if both sides have changed one region in different ways."""
    lines, merged = BytesIO(ancestor).readlines(), []
    for start, end, region in _regions([*_hunks(ancestor, ours, 0), *_hunks(ancestor, theirs, 1)]):
        sides = {hunk.side for hunk in region}
        texts = {
            _applied(lines, start, end, (each for each in region if each.side == side)) for side in sides
        }
        if len(texts) > 1:
            return None
        merged.append(_Hunk(start, end, 0, texts.pop()))
    return _applied(lines, 0, len(lines), merged)
