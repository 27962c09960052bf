"""Resolves a SARIF file URI to a path in the work tree, and hashes the lines that a finding points at."""

import os
import posixpath
import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from gitobo.limits import FILE_BYTES
from gitobo.store import derive_key

_FILE_SCHEME = re.compile(r"^file:(?://(?:localhost)?(?=/))?(?:/(?=[a-z]:))?", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_ABSOLUTE = re.compile(r"/|[a-z]:/", re.IGNORECASE)


def code_hash(text: str) -> str:
    """A hash of some code that ignores indentation and line ends."""
    return derive_key(*text.split())


def _path(uri: str) -> str:
    return unquote(_FILE_SCHEME.sub("", uri)).replace("\\", "/")


def _inside(root: Path, path: str) -> Path | None:
    """The place in the work tree that a path leads to, after links."""
    try:
        return Path(os.path.realpath(root / path)).relative_to(os.path.realpath(root))
    except ValueError:
        return None


def file_name(root: Path, uris: Sequence[str]) -> str:
    """A file's path from the root of the work tree, or its whole path if it lies elsewhere.

    `uris` are the file's own and those of its bases. A base that is outside the work tree was the
    checkout on the machine that scanned, so ours takes its place.
    """
    relative = ""
    for uri in uris:
        path = _path(uri)
        if _OTHER_SCHEME.match(path):
            return posixpath.normpath(relative) if relative else uri
        whole = posixpath.normpath(posixpath.join(path, relative))
        if _ABSOLUTE.match(path):
            inside = _inside(root, whole) if os.path.isabs(whole) else None
            return inside.as_posix() if inside else relative or whole
        relative = whole
    return relative


def _read_lines(root: Path, file: str) -> list[str]:
    """A file's lines. A log is untrusted input, so only regular files inside the work tree are read."""
    inside = _inside(root, file)
    try:
        if inside is None or not (root / inside).is_file() or (root / inside).stat().st_size > FILE_BYTES:
            return []
        return (root / inside).read_text(encoding="utf-8-sig", errors="replace").split("\n")
    except OSError:
        return []


class SourceFile:
    """A scanned file as the work tree has it. One that cannot be read has no lines."""

    def __init__(self, root: Path, file: str) -> None:
        self._lines = _read_lines(root, file)
        self._not_blank = [number for number, line in enumerate(self._lines, 1) if line.strip()]
        self._hash = cache(lambda first, last: code_hash(self._text(first, last)))

    def _text(self, first: int, last: int) -> str:
        return " ".join("\n".join(self._lines[first - 1 : last]).split())

    def clues(self, region: range, snippet: str) -> dict[str, str]:
        """Hashes of the region, of its first line (`code`), and of that with its neighbours (`context`).

        If the scanner's snippet is not in the region, other code was scanned, and the region gets no hash.
        """
        if not region or region.start > len(self._lines):
            return {}
        first, last = region.start, min(region[-1], len(self._lines))
        at = bisect_left(self._not_blank, first)
        neighbours = self._not_blank[max(at - 1, 0) : at + 2]
        clues: dict[str, str] = {
            "code": self._hash(first, first),
            "context": derive_key(*(self._hash(near, near) for near in neighbours)),
        }
        if not snippet or " ".join(snippet.split()) in self._text(first, last):
            clues["region"] = self._hash(first, last)
        return clues
