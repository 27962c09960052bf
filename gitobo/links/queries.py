"""The SQL that reads the links of the index."""

from collections.abc import Iterator

from gitobo.ids import CommitId, Key
from gitobo.links.link import Link
from gitobo.store import Snapshot


def of_commit(view: Snapshot, commit: CommitId) -> list[Link]:
    return list(view.select(Link, "WHERE code_commit = ? ORDER BY key", commit))


def of_commit_or_patch(view: Snapshot, commit: CommitId, patch_id: str | None) -> Iterator[Link]:
    return view.select(Link, "WHERE code_commit = ? OR patch_id = ?", commit, patch_id)


def with_patch(view: Snapshot, patch_id: str | None) -> Iterator[Link]:
    return view.select(Link, "WHERE patch_id = ?", patch_id)


def of_work(view: Snapshot, work: Key) -> Iterator[Link]:
    return view.select(Link, "WHERE work = ?", work)


def with_blob(view: Snapshot, blob: str) -> Iterator[Link]:
    """The links whose commit left some file with this content."""
    return view.select(Link, "WHERE key IN (SELECT key FROM link_blobs WHERE code_blob = ?)", blob)


def written_before(view: Snapshot, link: Link, commits: int) -> Iterator[Link]:
    """The links that changed in so many commits of the state before this link was added."""
    added = view.scalar("SELECT min(seq) FROM changes WHERE key = ?", link.key) or 0
    recent = "SELECT key FROM changes WHERE seq BETWEEN ? AND ? AND folder = 'links'"
    return view.select(Link, f"WHERE key IN ({recent})", added - commits, added)
