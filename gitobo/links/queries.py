"""The SQL that reads the links of the index."""

import json
from collections.abc import Collection, Iterator

from gitobo.ids import CommitId, Key
from gitobo.links.link import Link
from gitobo.store import Snapshot
from gitobo.times import sortable


def of_commit(view: Snapshot, commit: CommitId) -> list[Link]:
    return list(view.select(Link, "WHERE code_commit = ? ORDER BY key", commit))


def of_commit_or_patch(view: Snapshot, commit: CommitId, patch_id: str | None) -> Iterator[Link]:
    return view.select(Link, "WHERE code_commit = ? OR patch_id = ?", commit, patch_id)


def of_work(view: Snapshot, work: Key) -> Iterator[Link]:
    return view.select(Link, "WHERE work = ?", work)


def with_blobs(view: Snapshot, blobs: Collection[str]) -> Iterator[Link]:
    """The links whose commit left some file with one of these contents."""
    keys = "SELECT key FROM link_blobs WHERE code_blob IN (SELECT value FROM json_each(?))"
    return view.select(Link, f"WHERE key IN ({keys})", json.dumps([*blobs]))


def changing(view: Snapshot, path: str, prefix: str | None = None) -> Iterator[Link]:
    """The links whose commit changed this path, or with `prefix` any path that starts so."""
    condition = "path = ?1" if prefix is None else "path >= ?1 AND path < ?1 || char(1114111)"
    clause = f"WHERE key IN (SELECT key FROM link_paths WHERE {condition})"
    return view.select(Link, clause, path if prefix is None else prefix)


def earlier_on_branch(view: Snapshot, link: Link) -> Iterator[Link]:
    """The links that were made on the same branch before this one, newest first."""
    return view.select(Link, "WHERE branch = ? AND at < ? ORDER BY at DESC", link.branch, sortable(link.at))
