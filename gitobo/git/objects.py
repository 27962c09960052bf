"""Reading blobs, trees and commits, any of which may be damaged. Object ids are hex strings."""

import hashlib
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pygit2

from gitobo.cache import ObjectCache
from gitobo.ids import CommitId

TREE_MODE = b"40000"
SUBMODULE_MODE = b"160000"
_ENTRY_BYTES = 40
_ENTRY = re.compile(rb"((\d+) ([^\0]+)\0.{20})", re.DOTALL)
_UNREADABLE = (pygit2.GitError, KeyError, ValueError, OSError)
# A tree's raw entries by name. A folder's name ends in a slash here, which is how git sorts it.
Listing = dict[bytes, bytes]


class Damaged(Exception):
    """An object that is missing, unreadable or not what its place in the tree calls for."""


class Change(NamedTuple):
    path: str
    old: str | None
    new: str | None


class Commit(NamedTuple):
    id: CommitId
    tree: str
    parents: list[CommitId]
    message: str
    author: pygit2.Signature


def with_header(kind: bytes, content: bytes) -> bytes:
    """An object as git hashes and stores it."""
    return b"%b %d\0%b" % (kind, len(content), content)


def id_of(data: bytes) -> str:
    """The id of an object that has its header."""
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()


def blob_id(content: bytes) -> str:
    return id_of(with_header(b"blob", content))


def commit_ids(text: str) -> list[CommitId]:
    """The ids in a text that holds nothing else, such as the output of `git rev-list`."""
    return [CommitId(word) for word in text.split()]


def entry_id(entry: bytes | None) -> str | None:
    return entry[-20:].hex() if entry else None


class ObjectReader:
    """The objects of one repository. Reading one that is missing or garbled raises Damaged."""

    def __init__(self, libgit2: pygit2.Repository, folder: Path) -> None:
        self._libgit2, self._folder = libgit2, folder
        self._listed_loose: set[str] | None = None
        # A write and its indexing ask for the same few trees many times.
        self._trees = ObjectCache()

    def close(self) -> None:
        vars(self).pop("_packs", None)

    def clear_cache(self) -> None:
        self._trees.clear()

    @cached_property
    def _packs(self) -> pygit2.OdbBackendPack:
        """Only the packs that there were at its first use."""
        return pygit2.OdbBackendPack(os.fspath(self._folder))

    def loose_ids(self) -> set[str]:
        found = set[str]()
        for folder in os.listdir(self._folder):
            if len(folder) == 2:
                with suppress(FileNotFoundError):  # gc removes a folder that it has emptied
                    found.update(folder + name for name in os.listdir(self._folder / folder))
        return found

    @contextmanager
    def reading_many(self) -> Iterator[None]:
        """List the loose objects once. Looking for each one's file takes half as long as reading it."""
        with suppress(OSError):
            self._listed_loose = self.loose_ids()
        try:
            yield
        finally:
            self._listed_loose = None

    def _read_loose(self, oid: str) -> bytes | None:
        """A loose object's content. This goes before any read by libgit2, which hangs on a truncated file.

        A file that may not be opened raises OSError: that is no damage, and must not be indexed as such.
        """
        if self._listed_loose is not None and oid not in self._listed_loose:
            return None
        try:
            with open(f"{self._folder}/{oid[:2]}/{oid[2:]}", "rb", buffering=0) as file:
                data = zlib.decompress(file.read())
        except FileNotFoundError:
            return None
        except zlib.error as error:
            raise Damaged(f"object {oid} is empty or garbled") from error
        if id_of(data) != oid:
            raise Damaged(f"object {oid} is garbled")
        return data.partition(b"\0")[2]

    def read(self, oid: str) -> bytes:
        if (data := self._read_loose(oid)) is not None:
            return data
        try:
            return self._libgit2.odb.read(oid)[1]
        except _UNREADABLE as error:
            raise Damaged(f"object {oid} is missing or unreadable") from error

    def read_blob(self, oid: str) -> bytes:
        """Like `read`, but tries the packs first. That is faster, and overlooks a damaged loose copy."""
        with suppress(*_UNREADABLE):
            data = self._packs.read(oid)[1]
            if blob_id(data) == oid:
                return data
        return self.read(oid)

    def read_commit(self, oid: CommitId) -> Commit:
        self._read_loose(oid)
        try:
            commit = self._libgit2[oid].peel(pygit2.Commit)
        except _UNREADABLE as error:
            raise Damaged(f"commit {oid} is missing or unreadable") from error
        parents = [CommitId(str(parent)) for parent in commit.parent_ids]
        return Commit(oid, str(commit.tree_id), parents, commit.message, commit.author)

    def tree_of(self, commit: CommitId | None) -> str | None:
        if not commit:
            return None
        return self._trees.get(("tree of", commit), lambda: (self.read_commit(commit).tree, _ENTRY_BYTES))

    def find(self, tree: str | None, path: str) -> str | None:
        """The id of the object at a path."""
        for name in path.encode().split(b"/"):
            listing = self.listing(tree)
            tree = entry_id(listing.get(name) or listing.get(name + b"/"))
        return tree

    def read_file(self, tree: str, path: str) -> bytes | None:
        blob = self.find(tree, path)
        return self.read(blob) if blob else None

    def _parse_tree(self, tree: str | None) -> list[tuple[bytes, bytes, bytes]]:
        """Each raw entry, with its mode and its name."""
        return _ENTRY.findall(self.read(tree)) if tree else []

    def entries(self, tree: str | None) -> set[tuple[bytes, bytes, bytes]]:
        """The mode, name and raw id of everything directly in a tree."""
        return {(mode, name, entry[-20:]) for entry, mode, name in self._parse_tree(tree)}

    def listing(self, tree: str | None) -> Listing:
        """The result is cached, so the caller must not change it."""

        def read() -> tuple[Listing, int]:
            entries = self._parse_tree(tree)
            found = {name + b"/" if mode == TREE_MODE else name: entry for entry, mode, name in entries}
            return found, _ENTRY_BYTES * len(found)

        return self._trees.get(tree, read) if tree else {}

    def cache_listing(self, tree: str, listing: Listing) -> None:
        """For a tree that is being written, and will be read next."""
        self._trees.put(tree, listing, _ENTRY_BYTES * len(listing))

    def diff(self, old: str | None, new: str | None, prefix: str = "") -> Iterator[Change]:
        """The files that differ between two trees.

        libgit2's own diff costs by the size of the trees. This one opens only subtrees whose ids differ.
        """
        before, after = self.listing(old), self.listing(new)
        for name in sorted({name for name, _ in before.items() ^ after.items()}):
            path = prefix + name.decode(errors="replace")
            ids = entry_id(before.get(name)), entry_id(after.get(name))
            if name.endswith(b"/"):
                yield from self.diff(*ids, path)
            else:
                yield Change(path, *ids)
