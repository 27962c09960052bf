"""The SQL by which the gate reads the index."""

from collections.abc import Iterator

from gitobo.board.ticket import Ticket
from gitobo.ids import CommitId, Key
from gitobo.sessions.models import Item
from gitobo.store import Snapshot

_HAS_LINK = "EXISTS (SELECT 1 FROM links WHERE work = {}.key AND NOT unlinked)"


def was_ever_stored(view: Snapshot, key: Key) -> bool:
    return bool(view.scalar("SELECT 1 FROM changes WHERE key = ?", key))


def changes_of(
    view: Snapshot, folder: str, key: Key
) -> list[tuple[CommitId, str, str, str | None, str | None]]:
    """Each commit that changed a record, parents first, with its time, its author and the two blobs."""
    sql = "SELECT id, at, who, old, new FROM changes JOIN commits USING (seq) WHERE key = ? AND folder = ?"
    return view.query(f"{sql} ORDER BY seq", key, folder).fetchall()


def tickets_made_from(view: Snapshot, item: Key) -> list[Key]:
    return [key for (key,) in view.query("SELECT key FROM tickets WHERE from_item = ?", item)]


def tickets_submitted_at(view: Snapshot, commit: CommitId) -> list[Key]:
    """In a past state this also gives later submissions, so the caller must check each ticket."""
    return [key for (key,) in view.query("SELECT key FROM ticket_commits WHERE code_commit = ?", commit)]


def items_called(view: Snapshot, handle: str) -> list[Key]:
    """In any session, the items with this id, or with this id followed by a dash and the start of the key."""
    name, _, start = handle.rpartition("-")
    sql = """SELECT key FROM items WHERE session IN (SELECT key FROM sessions)
        AND id IN (?1, ?2) AND (id = ?1 OR (length(?3) >= 4 AND instr(key, ?3) = 1))"""
    return [key for (key,) in view.query(sql, handle, name, start)]


def completed_or_linked_items(view: Snapshot, session: Key) -> Iterator[Item]:
    wanted = f"session = ? AND (status = 'completed' OR {_HAS_LINK.format('items')})"
    return view.select(Item, f"WHERE {wanted} ORDER BY number, id, key", session)


def linked_or_submitted_tickets(view: Snapshot, session: Key) -> Iterator[Ticket]:
    """Of those that were made from a session's items."""
    has_work = f"(submitter IS NOT NULL OR {_HAS_LINK.format('tickets')})"
    wanted = f"from_item IN (SELECT key FROM items WHERE session = ?) AND {has_work}"
    return view.select(Ticket, f"WHERE {wanted} ORDER BY created, key", session)


def uncompleted_items(view: Snapshot, session: Key) -> Iterator[Item]:
    return view.select(Item, "WHERE session = ? AND status != 'completed' ORDER BY number, id, key", session)


def item_counts(view: Snapshot, session: Key) -> dict[str, int]:
    """By status."""
    sql = "SELECT status, sum(n) FROM item_counts WHERE session = ? GROUP BY status"
    return dict(view.query(sql, session))
