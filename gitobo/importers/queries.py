"""The SQL of the importers. A query reads the index, so it does not see what a transaction has put."""

import json
from collections.abc import Iterator, Sequence

from gitobo.ids import Key
from gitobo.sessions.models import Item, Session
from gitobo.store import Snapshot
from gitobo.store.records import R


def all_records(view: Snapshot, model: type[R]) -> Iterator[R]:
    """In the order of their keys."""
    return view.select(model, "ORDER BY key")


def untrimmed_sessions(view: Snapshot) -> Iterator[Session]:
    """Oldest first."""
    return view.select(Session, "WHERE trimmed = 0 ORDER BY created, name, key")


def sessions_named(view: Snapshot, name: str) -> Iterator[Session]:
    """The trimmed ones first."""
    return view.select(Session, "WHERE name = ? ORDER BY trimmed DESC, key", name)


def child_named(view: Snapshot, parent: Key, name: str) -> Session | None:
    """Of several, the one that the parent waits for, or else the newest."""
    clause = "WHERE parent = ? AND name = ? ORDER BY awaited DESC, created DESC"
    return next(view.select(Session, clause, parent, name), None)


def items_in_id_order(view: Snapshot, session: Key) -> Iterator[Item]:
    return view.select(Item, "WHERE session = ? ORDER BY number, id, key", session)


def items_with_ids(view: Snapshot, session: Key, ids: Sequence[str]) -> Iterator[tuple[Key, str]]:
    """The key and the id of each of a session's items that has one of these ids."""
    sql = "SELECT key, id FROM items WHERE session = ? AND id IN (SELECT value FROM json_each(?))"
    return view.query(sql, session, json.dumps(ids))


def findings_in_group(view: Snapshot, session: Key, group: str) -> Iterator[Item]:
    """In the order of their ids."""
    return view.select(Item, "WHERE session = ? AND finding = ? ORDER BY number, key", session, group)


def findings(view: Snapshot, session: Key) -> Iterator[Item]:
    """A session's items that scans made, in the order of their ids."""
    return view.select(Item, "WHERE session = ? AND finding IS NOT NULL ORDER BY number, key", session)


def groups_with_verdicts(view: Snapshot, apart_from: Key) -> Iterator[tuple[Key, str]]:
    """The session and group of each finding with a verdict of its own, if any finding is denied."""
    sql = """SELECT DISTINCT session, finding FROM items WHERE decided_finding AND session != ?
        AND EXISTS (SELECT 1 FROM items WHERE decided_finding AND verdict = 'denied') ORDER BY 1, 2"""
    return view.query(sql, apart_from)
