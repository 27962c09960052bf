"""A session's status, counts and children. They follow from the records, and are never stored."""

from collections import Counter
from typing import NamedTuple

from gitobo.ids import Key
from gitobo.sessions import queries
from gitobo.sessions.models import CLOSED, UNDER_WAY, Item, ItemStatus, Session, SessionStatus
from gitobo.store import Snapshot


def _status(
    cancelled: bool, paused: bool, declared_complete: bool, total: int, still_open: int
) -> SessionStatus:
    if cancelled:
        return "cancelled"
    if paused:
        return "paused"
    return "active" if still_open or not (total or declared_complete) else "completed"


class SessionSummary(NamedTuple):
    session: Session
    counts: Counter[ItemStatus]
    # The children that have not returned, oldest first. Only a merge makes more than one.
    awaited_children: list[Session]

    @property
    def total(self) -> int:
        return self.counts.total()

    @property
    def closed(self) -> int:
        return sum(self.counts[status] for status in CLOSED)

    @property
    def open(self) -> int:
        return self.total - self.closed

    @property
    def active_child(self) -> Session | None:
        return self.awaited_children[0] if self.awaited_children else None

    @property
    def status(self) -> SessionStatus:
        session = self.session
        return _status(
            session.cancelled, bool(self.awaited_children), bool(session.closed_at), self.total, self.open
        )


def summarize(view: Snapshot, session: Session) -> SessionSummary:
    """Work out a session's status and counts, including whatever a transaction has put so far."""
    counts = queries.status_counts(view, session)
    for item in view.staged(Item):
        if item.session == session.key:
            counts[item.status] += 1
            if before := view.stored(Item, item.key):
                counts[before.status] -= 1
    candidates = [*queries.awaited_children(view, session), *view.staged(Session)]
    children = {child.key: child for child in candidates if child.parent == session.key}
    awaited = [child for child in children.values() if child.is_awaited]
    return SessionSummary(view.get(Session, session.key) or session, counts, awaited)


class SessionRow(NamedTuple):
    """A session's indexed columns. Listing uses these and loads no record."""

    key: Key
    parent: Key | None
    created: str
    awaited: bool
    status: SessionStatus
    open: int


def _row(row: queries.SessionColumns) -> SessionRow:
    status = _status(row.cancelled, row.has_awaited_child, row.declared_complete, row.total, row.open)
    return SessionRow(row.key, row.parent, row.created, row.awaited, status, row.open)


def session_rows(view: Snapshot) -> list[SessionRow]:
    """Every session that is not trimmed, oldest first."""
    return list(map(_row, queries.session_columns(view, maybe_under_way=False)))


def rows_under_way(view: Snapshot) -> list[SessionRow]:
    """The sessions that are active or paused, oldest first."""
    rows = map(_row, queries.session_columns(view, maybe_under_way=True))
    return [row for row in rows if row.status in UNDER_WAY]


def completed_at(view: Snapshot, summary: SessionSummary) -> str | None:
    if summary.status != "completed":
        return None
    return queries.last_closing_time(view, summary.session) or summary.session.closed_at


def live_sessions(view: Snapshot) -> list[Session]:
    """The sessions being worked on: active or paused, and not waiting for a child that is under way."""
    live = rows_under_way(view)
    parents = {each.parent for each in live if each.awaited}
    return [session for each in live if each.key not in parents and (session := view.get(Session, each.key))]


def awaited_children(view: Snapshot) -> list[Session]:
    """The children that a parent waits for, and that wait for none themselves."""
    keys = [each.key for each in session_rows(view) if each.awaited and each.status != "paused"]
    return [session for key in keys if (session := view.get(Session, key))]
