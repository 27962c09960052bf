"""What follows from the records and is never stored: counts, children and a session's status."""

from collections import Counter
from typing import NamedTuple

from gitobo.sessions.models import CLOSED, Item, ItemStatus, Session, SessionStatus
from gitobo.store import Snapshot


def _status(
    cancelled: bool, paused: bool, declared_complete: bool, total: int, still_open: int
) -> SessionStatus:
    if cancelled:
        return "cancelled"
    if paused:
        return "paused"
    return "active" if still_open or not (total or declared_complete) else "completed"


class Standing(NamedTuple):
    session: Session
    counts: Counter[ItemStatus]
    # The children that have not returned, oldest first. Only a merge makes more than one.
    away: list[Session]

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
        return self.away[0] if self.away else None

    @property
    def status(self) -> SessionStatus:
        session = self.session
        return _status(session.cancelled, bool(self.away), bool(session.closed_at), self.total, self.open)


def standing(view: Snapshot, session: Session) -> Standing:
    """Where a session stands, with whatever a transaction has put so far."""
    sql = "SELECT status, sum(n) FROM item_counts WHERE session = ? GROUP BY status"
    counts = Counter[ItemStatus](dict(view.query(sql, session.key)))
    for item in view.staged(Item):
        if item.session == session.key:
            counts[item.status] += 1
            if before := view.stored(Item, item.key):
                counts[before.status] -= 1
    stored = view.select(Session, "WHERE parent = ? AND away ORDER BY created, key", session.key)
    kin = {child.key: child for child in [*stored, *view.staged(Session)] if child.parent == session.key}
    away = [child for child in kin.values() if child.is_away]
    return Standing(view.get(Session, session.key) or session, counts, away)


class SessionRow(NamedTuple):
    """A session's indexed columns. Listing uses these and loads no record."""

    key: str
    parent: str | None
    created: str
    away: bool
    status: SessionStatus
    open: int


def session_rows(view: Snapshot) -> list[SessionRow]:
    """Every session that is not trimmed, oldest first."""
    rows = view.query(
        """SELECT key, parent, created, away, cancelled, closed,
            EXISTS (SELECT 1 FROM sessions child WHERE child.parent = s.key AND child.away),
            (SELECT total(n) FROM item_counts WHERE session = s.key),
            (SELECT total(n) FROM item_counts WHERE session = s.key AND status NOT IN (?, ?))
        FROM sessions s WHERE trimmed = 0 ORDER BY created, name, key""",
        *CLOSED,
    )
    return [
        SessionRow(
            key, parent, created, away, _status(cancelled, paused, closed, total, still_open), int(still_open)
        )
        for key, parent, created, away, cancelled, closed, paused, total, still_open in rows
    ]


def children(view: Snapshot, session: Session) -> list[Session]:
    return list(view.select(Session, "WHERE parent = ? ORDER BY created, key", session.key))


def completed_at(view: Snapshot, now: Standing) -> str | None:
    if now.status != "completed":
        return None
    last: str | None = view.scalar("SELECT max(closed_at) FROM items WHERE session = ?", now.session.key)
    return last or now.session.closed_at


def live_sessions(view: Snapshot) -> list[Session]:
    """The sessions being worked on: active or paused, and not waiting for a child that is."""
    live = [each for each in session_rows(view) if each.status in ("active", "paused")]
    parents = {each.parent for each in live if each.away}
    return [session for each in live if each.key not in parents and (session := view.get(Session, each.key))]


def awaited_children(view: Snapshot) -> list[Session]:
    """The children that a parent waits for, and that wait for none themselves."""
    keys = [each.key for each in session_rows(view) if each.away and each.status != "paused"]
    return [session for key in keys if (session := view.get(Session, key))]
