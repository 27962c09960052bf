"""Queries of the index for lists of items."""

from collections.abc import Iterator, Sequence

from gitobo.sessions.models import ORDER, Item, Session
from gitobo.store import Snapshot


def _with_status(statuses: Sequence[str]) -> str:
    return f"WHERE session = ? AND status IN ({', '.join('?' * len(statuses))})"


def by_score(
    view: Snapshot, session: Session, statuses: Sequence[str], most: int, offset: int
) -> Iterator[Item]:
    """A session's items that have one of these statuses, highest score first."""
    clause = f"{_with_status(statuses)} ORDER BY {ORDER} LIMIT ? OFFSET ?"
    return view.select(Item, clause, session.key, *statuses, most, offset)


def last_closed(view: Snapshot, session: Session, statuses: Sequence[str], most: int) -> Iterator[Item]:
    """A session's items that have one of these statuses, the most recently closed first."""
    clause = f"{_with_status(statuses)} ORDER BY closed_at DESC LIMIT ?"
    return view.select(Item, clause, session.key, *statuses, most)
