"""Where a scanner's file lies in the work tree, and what stands on its lines."""

import os
import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from gitobo.limits import FILE_BYTES
from gitobo.store import derive_key

_FILE_SCHEME = re.compile(r"^file:(?://(?:localhost)?(?=/))?(?:/(?=[a-z]:))?", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_ABSOLUTE = re.compile(r"/|[a-z]:/", re.IGNORECASE)


def code_hash(text: str) -> str:
    """Indentation and line ends do not count."""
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


def line_clues(root: Path, file: str, numbers: Iterable[int]) -> dict[int, dict[str, str]]:
    """Hashes of these lines (`code`) and of the nearest text above and below each (`context`).

    A log is a stranger's text, so only ordinary files inside the work tree are read.
    """
    inside = _inside(root, file)
    try:
        if inside is None or not (root / inside).is_file() or (root / inside).stat().st_size > FILE_BYTES:
            return {}
        lines = (root / inside).read_text(encoding="utf-8-sig", errors="replace").split("\n")
    except OSError:
        return {}
    written = [number for number, line in enumerate(lines, 1) if line.strip()]
    code = cache(lambda number: code_hash(lines[number - 1]))

    def context(number: int) -> str:
        at = bisect_left(written, number)
        return derive_key(*(code(near) for near in written[max(at - 1, 0) : at + 2]))

    return {n: {"code": code(n), "context": context(n)} for n in numbers if 0 < n <= len(lines)}
