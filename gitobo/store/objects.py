"""Blobs, trees and commits. Object ids are hex strings, so that pygit2 stays inside the store."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import pygit2

from gitobo import progress
from gitobo.git.repo import Repo
from gitobo.store import loose
from gitobo.store.records import Damaged

# From this many blobs on, one pack is faster than a synced file for each.
_PACK_FROM = 64
TREE_MODE = b"40000"
SUBMODULE_MODE = b"160000"
_FILE_MODE = b"100644"
_ENTRY_BYTES = 40
_ENTRY = re.compile(rb"((\d+) ([^\0]+)\0.{20})", re.DOTALL)
# A tree's raw entries by name. A folder's name ends in a slash here, which is how git sorts it.
Listing = dict[bytes, bytes]


class Change(NamedTuple):
    path: str
    old: str | None
    new: str | None


class Commit(NamedTuple):
    id: str
    tree: str
    parents: list[str]
    message: str
    author: pygit2.Signature


def _read_loose(repo: Repo, oid: str) -> bytes | None:
    """A loose object's content. This goes before any read by libgit2, which never ends on a cut-off file.

    A file that may not be opened raises OSError: that is no damage, and must not be indexed as such.
    """
    if repo.listed_loose is not None and oid not in repo.listed_loose:
        return None
    try:
        with open(f"{repo.objects_dir}/{oid[:2]}/{oid[2:]}", "rb", buffering=0) as file:
            data = zlib.decompress(file.read())
    except FileNotFoundError:
        return None
    except zlib.error as error:
        raise Damaged(f"object {oid} is empty or garbled") from error
    if loose.id_of(data) != oid:
        raise Damaged(f"object {oid} is garbled")
    return data.partition(b"\0")[2]


def read_object(repo: Repo, oid: str) -> bytes:
    if (data := _read_loose(repo, oid)) is not None:
        return data
    try:
        return repo.git.odb.read(oid)[1]
    except (pygit2.GitError, KeyError, ValueError, OSError) as error:
        raise Damaged(f"object {oid} is missing or unreadable") from error


def read_record(repo: Repo, oid: str) -> bytes:
    """Most records are packed, and looking for a loose copy first takes longer than reading one."""
    with suppress(pygit2.GitError, KeyError, ValueError, OSError):
        data = repo.packs.read(oid)[1]
        if loose.id_of(loose.framed(b"blob", data)) == oid:
            return data
    return read_object(repo, oid)


def read_commit(repo: Repo, oid: str) -> Commit:
    _read_loose(repo, oid)
    try:
        commit = repo.git[oid].peel(pygit2.Commit)
    except (pygit2.GitError, KeyError, ValueError, OSError) as error:
        raise Damaged(f"commit {oid} is missing or unreadable") from error
    parents = [str(parent) for parent in commit.parent_ids]
    return Commit(oid, str(commit.tree_id), parents, commit.message, commit.author)


def tree_of(repo: Repo, commit: str | None) -> str | None:
    return (
        repo.recent.get(("tree of", commit), lambda: (read_commit(repo, commit).tree, _ENTRY_BYTES))
        if commit
        else None
    )


def find(repo: Repo, tree: str | None, path: str) -> str | None:
    """The id of the object at a path."""
    for name in path.encode().split(b"/"):
        listing = _listing(repo, tree)
        tree = _id(listing.get(name) or listing.get(name + b"/"))
    return tree


def read_top_file(repo: Repo, tree: str, name: str) -> bytes | None:
    blob = find(repo, tree, name)
    return read_object(repo, blob) if blob else None


def _parse_tree(repo: Repo, tree: str | None) -> list[tuple[bytes, bytes, bytes]]:
    """Each entry whole, with its mode and its name."""
    return _ENTRY.findall(read_object(repo, tree)) if tree else []


def entries(repo: Repo, tree: str | None) -> set[tuple[bytes, bytes, bytes]]:
    """The mode, name and raw id of everything directly in a tree."""
    return {(mode, name, entry[-20:]) for entry, mode, name in _parse_tree(repo, tree)}


def _read_listing(repo: Repo, tree: str | None) -> Listing:
    return {
        name + b"/" if mode == TREE_MODE else name: entry for entry, mode, name in _parse_tree(repo, tree)
    }


def _listing(repo: Repo, tree: str | None) -> Listing:
    """From memory if it can be: a write and its indexing ask for the same few trees many times."""

    def read() -> tuple[Listing, int]:
        found = _read_listing(repo, tree)
        return found, _ENTRY_BYTES * len(found)

    return repo.recent.get(tree, read) if tree else {}


def _id(entry: bytes | None) -> str | None:
    return entry[-20:].hex() if entry else None


def diff(
    repo: Repo,
    old: str | None,
    new: str | None,
    unreadable: Callable[[str], None] | None = None,
    prefix: str = "",
) -> Iterator[Change]:
    """The files that differ between two trees. `unreadable` is told of each folder that is damaged.

    libgit2's own diff costs by the size of the trees. This one opens only subtrees whose ids differ.
    """
    try:
        listing = _listing if unreadable is None else _read_listing
        before, after = listing(repo, old), listing(repo, new)
    except Damaged:
        if unreadable is None:
            raise
        unreadable(prefix)
        return
    for name in sorted({name for name, _ in before.items() ^ after.items()}):
        path, ids = prefix + name.decode(errors="replace"), (_id(before.get(name)), _id(after.get(name)))
        if name.endswith(b"/"):
            yield from diff(repo, *ids, unreadable, path)
        else:
            yield Change(path, *ids)


def write_blobs(repo: Repo, files: Mapping[str, bytes]) -> dict[str, str]:
    if len(files) < _PACK_FROM:
        return {path: loose.add(repo, b"blob", data) for path, data in files.items()}
    stream = b"".join(b"blob\ndata %d\n%b\n" % (len(data), data) for data in files.values())
    fsync = "all" if repo.fsync else "none"
    settings = ("-c", f"core.fsync={fsync}", "-c", "fastimport.unpackLimit=0")
    with progress.stage("Writing"):
        repo.run(*settings, "fast-import", "--quiet", "--depth=0", stdin=stream)
    repo.sync_folder(repo.objects_dir / "pack")
    return {path: str(pygit2.hash(data)) for path, data in files.items()}


def write_tree(repo: Repo, base: str | None, blobs: Mapping[str, str]) -> str:
    """`base` with these paths set to these blobs. All else in it is carried along, known or not."""
    held = dict(_listing(repo, base))
    folders: dict[bytes, dict[str, str]] = defaultdict(dict)
    for path, blob in blobs.items():
        first, _, rest = path.partition("/")
        name = first.encode()
        if rest:
            folders[name][rest] = blob
        else:
            held.pop(name + b"/", None)
            held[name] = b"%b %b\0%b" % (_FILE_MODE, name, bytes.fromhex(blob))
    for name, inner in folders.items():
        held.pop(name, None)
        below = write_tree(repo, _id(held.get(name + b"/")), inner)
        held[name + b"/"] = b"%b %b\0%b" % (TREE_MODE, name, bytes.fromhex(below))
    content = b"".join(map(held.__getitem__, sorted(held)))
    tree = loose.add(repo, b"tree", content)
    repo.recent.put(tree, held, len(content))
    return tree


def write_commit(
    repo: Repo, tree: str, parents: list[str], message: str, author: pygit2.Signature | None = None
) -> str:
    author = author or pygit2.Signature(*repo.user())
    zone = f"{'-' if author.offset < 0 else '+'}{abs(author.offset) // 60:02}{abs(author.offset) % 60:02}"
    who = b"%b <%b> %d %b" % (author.raw_name, author.raw_email, author.time, zone.encode())
    links = "".join([f"tree {tree}\n", *(f"parent {parent}\n" for parent in parents)]).encode()
    text = message.encode(errors="replace")
    return loose.add(repo, b"commit", b"%bauthor %b\ncommitter %b\n\n%b" % (links, who, who, text))
