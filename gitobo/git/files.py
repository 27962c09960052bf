"""The user's files as they are in the work tree, or in one commit.

Paths come from records that anyone may have written, so nothing outside the work tree is ever read.
"""

import os
import posixpath
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

import pygit2

from gitobo.git.checkout import Checkout
from gitobo.git.objects import SUBMODULE_MODE, Change, Damaged, blob_id, entry_id
from gitobo.git.repo import Repo
from gitobo.ids import CommitId
from gitobo.limits import MB, SOURCE_BYTES

# Git, too, calls a file binary if it has a NUL this near its start.
_SNIFFED_BYTES = 8000
_OUTSIDE = "the path is outside the work tree"
_TOO_LARGE = f"the file is larger than {SOURCE_BYTES // MB} MB"


class Unreadable(Exception):
    """A file is there, but not as text that may be read. The message is a clause that says why."""


class File(NamedTuple):
    blob: str
    data: bytes


class Hunk(NamedTuple):
    """Lines that differ between two texts, counted from 0. Either range may be empty."""

    old: range
    new: range


def hunks(old: bytes, new: bytes) -> list[Hunk]:
    """A patience diff, which pairs the rare lines first and so does not match one brace with another."""

    def lines(start: int, count: int) -> range:
        return range(start - 1, start - 1 + count) if count else range(start, start)

    flag = pygit2.enums.DiffOption.PATIENCE | pygit2.enums.DiffOption.FORCE_TEXT
    patch = pygit2.Patch.create_from(old, new, flag=flag, context_lines=0)
    return [Hunk(lines(h.old_start, h.old_lines), lines(h.new_start, h.new_lines)) for h in patch.hunks]


def _text_file(blob: str, data: bytes) -> File:
    if b"\0" in data[:_SNIFFED_BYTES]:
        raise Unreadable("the file is not text")
    return File(blob, data)


class Files:
    """Reads the user's files: those of `commit`, or else of the work tree, or in a bare repository HEAD's."""

    def __init__(self, repo: Repo, commit: CommitId | None = None) -> None:
        self.repo = repo
        self.on_disk = commit is None and repo.location.work_tree is not None
        self.commit = commit or repo.head()[1]
        self._trees: dict[CommitId | None, str | None] = {}
        self._real_folder = cache(os.path.realpath)
        self._reals: dict[str, str] = {}

    @cached_property
    def _root(self) -> str:
        return os.path.join(os.path.realpath(self.repo.root), "")

    @property
    def tree(self) -> str | None:
        return self.tree_of(self.commit)

    def tree_of(self, commit: CommitId | None) -> str | None:
        """None if this clone lacks the commit."""
        if commit not in self._trees:
            self._trees[commit] = None
            with suppress(Damaged, OSError, ValueError):
                self._trees[commit] = self.repo.objects.tree_of(commit)
        return self._trees[commit]

    def _real(self, path: str) -> str:
        """`realpath`, which looks at each file and folder only once."""
        if path not in self._reals:
            folder, name = os.path.split(path)
            is_plain = name not in ("", ".", "..") and not os.path.islink(path)
            real = os.path.join(self._real_folder(folder), name) if is_plain else os.path.realpath(path)
            self._reals[path] = real
        return self._reals[path]

    def from_root(self, name: str, folder: str = "") -> str | None:
        """The path from the root that a name leads to, after symbolic links. None if it leads outside.

        A relative name is read from `folder`. The root itself is ".".
        """
        try:
            whole = os.path.join(self._root, folder, name)
            real = self._real(whole) if self.on_disk else os.path.normpath(whole)
            real.encode()  # a path that is not UTF-8 could not be stored
        except (OSError, ValueError):
            return None
        if "\0" in real or not os.path.join(real, "").startswith(self._root):
            return None
        path = real[len(self._root) :].replace(os.sep, "/")
        return None if ".git" in path.lower().split("/") else path or "."

    def _entry(self, tree: str | None, path: str) -> bytes | None:
        """A file's or a submodule's entry in a tree. End the path with a slash for a folder's."""
        *folders, name = path.encode().removesuffix(b"/").split(b"/")
        with suppress(Damaged, OSError):
            for folder in folders:
                tree = entry_id(self.repo.objects.listing(tree).get(folder + b"/"))
            return self.repo.objects.listing(tree).get(name + b"/" * path.endswith("/"))
        return None

    def blob_in(self, tree: str | None, path: str) -> str | None:
        entry = self._entry(tree, path)
        return None if entry is None or entry.startswith(SUBMODULE_MODE) else entry_id(entry)

    def is_folder(self, path: str) -> bool:
        if self.on_disk:
            return os.path.isdir(self._root + path)
        entry = self._entry(self.tree, path) or b""
        return path == "." or entry.startswith(SUBMODULE_MODE) or bool(self._entry(self.tree, f"{path}/"))

    def is_in_submodule(self, path: str) -> bool:
        entries = (self._entry(self.tree, path[:at]) for at, char in enumerate(path) if char == "/")
        return any(entry and entry.startswith(SUBMODULE_MODE) for entry in entries)

    def exists(self, path: str) -> bool:
        if self.on_disk:
            return os.path.lexists(self._root + path) or self._is_left_out(path)
        return self.blob_in(self.tree, path) is not None or self.is_folder(path)

    def _is_left_out(self, path: str) -> bool:
        """Whether a file that is not on disk is missing only because the checkout is sparse."""
        return (
            self.blob_in(self.tree, path) is not None
            and self.repo.flag("core.sparseCheckout", False)
            and path not in self.uncommitted
        )

    def read(self, path: str) -> File | None:
        """None if there is no such file. Raises Unreadable."""
        committed = self.blob_in(self.tree, path)
        if not self.on_disk:
            return self.read_blob(committed) if committed else None
        if (real := self.from_root(path)) is None:
            raise Unreadable(_OUTSIDE)
        try:
            status = os.stat(self._root + real)
            if not stat.S_ISREG(status.st_mode):
                return None
            if status.st_size > SOURCE_BYTES:
                raise Unreadable(_TOO_LARGE)
            if (real != path or not committed) and self._is_ignored(real):
                raise Unreadable("git ignores the file")  # such files are where secrets are kept
            with open(self._root + real, "rb") as file:
                data = file.read(status.st_size)
        except (FileNotFoundError, NotADirectoryError):
            return self.read_blob(committed) if committed and self._is_left_out(path) else None
        except OSError as error:
            raise Unreadable("the file cannot be read") from error
        # Git may have changed the line ends on checkout.
        if committed and b"\r\n" in data and blob_id(data.replace(b"\r\n", b"\n")) == committed:
            return _text_file(committed, data)
        return _text_file(blob_id(data), data)

    def _is_ignored(self, path: str) -> bool:
        if self.blob_in(self.tree, path):
            return False
        if self.repo.uses_reftable:  # libgit2 then knows of no work tree
            return path not in self.uncommitted
        return self.repo.libgit2.path_is_ignored(path)

    def read_blob(self, blob: str) -> File:
        """Raises Unreadable."""
        try:
            data = self.repo.objects.read_blob(blob)
        except (Damaged, OSError, ValueError) as error:
            raise Unreadable("this clone does not have the file") from error
        if len(data) > SOURCE_BYTES:
            raise Unreadable(_TOO_LARGE)
        return _text_file(blob, data)

    @cached_property
    def uncommitted(self) -> dict[str, None]:
        """The paths that differ from the commit, tracked ones first. This starts git."""
        return dict.fromkeys(Checkout(self.repo).uncommitted(every_file=True) if self.on_disk else ())

    def changes_since(self, tree: str | None) -> list[Change]:
        """How the commit's files differ from an earlier tree. If that cannot be read, all of them do."""
        for start in (tree, None):
            with suppress(Damaged, OSError):
                return list(self.repo.objects.diff(start, self.tree))
        return []

    def under(self, folder: str) -> Iterator[str]:
        """The paths of the files in a folder, at any depth. Some may have been deleted since the commit."""
        prefix = "" if folder == "." else posixpath.join(folder, "")
        tree = entry_id(self._entry(self.tree, prefix)) if prefix else self.tree
        with suppress(Damaged, OSError):
            yield from (change.path for change in self.repo.objects.diff(None, tree, prefix))
        added = (path for path in self.uncommitted if not self.blob_in(self.tree, path))
        yield from (path for path in added if path.startswith(prefix))
