"""The files of the user's commits: which differ between two, how they differ, and merging three versions.

Attributes and config play no part here. A branch brings its own `.gitattributes`, with which it could hide a
file from `git diff` or make any merge clean.
"""

import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import pygit2
from pygit2.enums import DiffOption

from gitobo.errors import NotFound
from gitobo.git.command import GitFailed
from gitobo.git.merging import merge_text
from gitobo.git.objects import Damaged, blob_id
from gitobo.git.repo import Repo
from gitobo.limits import MB

# A larger file is known only by its id: it is neither merged nor shown.
LARGEST_TEXT = 16 * MB
_ESCAPE = re.compile(rb"\\(\\|x[0-9a-f]{2})")


class MissingObject(NotFound):
    """This clone lacks a commit, tree or blob of the code, or has a damaged copy."""

    def __init__(self, cause: object) -> None:
        super().__init__(
            f"This clone lacks part of the code's history: {cause}.",
            "Fetch it again with `git fetch --refetch origin`, or use a new clone.",
        )


class Version(NamedTuple):
    """One version of a file, spelt as `git diff --raw` spells it."""

    mode: str
    blob: str

    @property
    def is_regular(self) -> bool:
        """Not a symbolic link, a submodule or an absent file."""
        return stat.S_ISREG(int(self.mode, 8))

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"


ABSENT = Version("000000", "0" * 40)


class FileChange(NamedTuple):
    old: Version
    new: Version


def _path_text(name: bytes) -> str:
    """A name as text. Bytes that are not UTF-8 are escaped, and so are backslashes, so no two names agree."""
    return name.replace(b"\\", b"\\\\").decode(errors="backslashreplace")


def _path_bytes(path: str) -> bytes:
    return _ESCAPE.sub(lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1][1:], 16)]), path.encode())


def _version(mode: bytes, raw_id: bytes) -> Version:
    return Version(f"{int(mode, 8):06o}", raw_id.hex())


class FileVersions:
    """Reads, compares and merges versions of files.

    Any method raises MissingObject if the clone lacks one.
    """

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._merges: dict[tuple[str, str, str], str | None] = {}
        # The results of merges that the repository does not hold, by blob id.
        self._merged: dict[str, bytes] = {}
        # Judging one change asks for its diff several times.
        self._sorted_differences = lru_cache(1024)(lambda old, new: sorted(self._differences(old, new, "")))

    def changes(self, old_tree: str | None, new_tree: str | None) -> dict[str, FileChange]:
        """By path, in order. A rename is two paths."""
        try:
            return dict(self._sorted_differences(old_tree, new_tree))
        except (Damaged, ValueError) as error:
            raise MissingObject(error) from error

    def _differences(self, old: str | None, new: str | None, prefix: str) -> Iterator[tuple[str, FileChange]]:
        before, after = self._repo.objects.entries(old), self._repo.objects.entries(new)
        sides: list[dict[tuple[bytes, bool], Version]] = []
        for tree, entries in ((old, before - after), (new, after - before)):
            side = {(name, stat.S_ISDIR(int(mode, 8))): _version(mode, raw) for mode, name, raw in entries}
            if len(side) < len(entries):
                raise Damaged(f"tree {tree} has two entries of one name")
            sides.append(side)
        for name, is_folder in sides[0].keys() | sides[1].keys():
            change = FileChange(*(side.get((name, is_folder), ABSENT) for side in sides))
            path = prefix + _path_text(name)
            if is_folder:
                old_folder, new_folder = (None if each == ABSENT else each.blob for each in change)
                yield from self._differences(old_folder, new_folder, f"{path}/")
            elif change.old != change.new:
                yield path, change

    def version(self, tree: str, path: str) -> Version:
        """`path` is spelt as `changes` spells it."""
        folder, _, name = _path_bytes(path).rpartition(b"/")
        try:
            listing = self._repo.objects.listing(tree)
            for part in folder.split(b"/") if folder else ():
                inner = listing.get(part + b"/")
                listing = self._repo.objects.listing(inner[-20:].hex() if inner else None)
        except Damaged as error:
            raise MissingObject(error) from error
        entry = listing.get(name)
        return _version(entry.partition(b" ")[0], entry[-20:]) if entry else ABSENT

    def has(self, blob: str) -> bool:
        """Whether the content is at hand, without asking the remote of a partial clone."""
        return blob in self._merged or blob in self._repo.libgit2

    def prefetch(self, old_tree: str, new_tree: str) -> None:
        """Have a partial clone fetch the files that differ in one request, and not in one for each."""
        if self._repo.is_partial:
            with suppress(GitFailed):  # reading a file then says what is missing
                self._repo.run("diff-tree", "-r", "--shortstat", old_tree, new_tree)

    def size(self, blob: str) -> int:
        if blob in self._merged:
            return len(self._merged[blob])
        try:
            if not self.has(blob):  # git fetches it, if this is a partial clone
                self._repo.run("cat-file", "-e", blob)
            return self._repo.libgit2.odb.read_header(blob)[1]
        except (GitFailed, KeyError, pygit2.GitError) as error:
            raise MissingObject(f"object {blob} is missing or unreadable") from error

    def content(self, blob: str) -> bytes | None:
        """None if it is larger than `LARGEST_TEXT`."""
        if self.size(blob) > LARGEST_TEXT:
            return None
        try:
            return self._merged[blob] if blob in self._merged else self._repo.objects.read(blob)
        except Damaged as error:
            raise MissingObject(error) from error

    def text(self, blob: str) -> bytes | None:
        """The content, unless it is too large or git would call it binary. Any encoding will do."""
        content = self.content(blob)
        return None if content is None or b"\0" in content[:8000] else content

    def has_change(self, version: Version, change: FileChange) -> bool:
        """Whether applying a change to a version of a regular file would leave that as it is."""
        old, new = change
        return (
            all(each.is_regular for each in (version, old, new))
            and new.mode in (old.mode, version.mode)
            and self.merge(old.blob, version.blob, new.blob) == version.blob
        )

    def merge(self, ancestor: str, ours: str, theirs: str) -> str | None:
        """The blob id of a clean three-way merge, or None. The result can be read, and is not stored."""
        if ancestor in (ours, theirs) or ours == theirs:
            return theirs if ours == ancestor else ours
        if (blobs := (ancestor, ours, theirs)) not in self._merges:
            texts = [text for blob in blobs if (text := self.text(blob)) is not None]
            result = merge_text(*texts) if len(texts) == len(blobs) else None
            self._merges[blobs] = merged = None if result is None else blob_id(result)
            if merged and result is not None and not self.has(merged):
                self._merged[merged] = result
        return self._merges[blobs]


def hunks(old: bytes, new: bytes) -> Iterator[bytes]:
    """The lines of a unified diff from its first `@@` on, without their line feeds."""
    patch = pygit2.Patch.create_from(old, new, flag=DiffOption.FORCE_TEXT | DiffOption.INDENT_HEURISTIC).data
    _, found, rest = patch.partition(b"\n@@")
    if found:
        yield from (b"@@" + rest).removesuffix(b"\n").split(b"\n")
