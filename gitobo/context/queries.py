"""The SQL that finds the work which someone holds."""

from gitobo.board.ticket import Ticket
from gitobo.sessions.models import Item
from gitobo.store import Snapshot


def held_work(view: Snapshot) -> list[Item | Ticket]:
    """The items in progress, in sessions that are still going on, and the claimed tickets."""
    items = """WHERE status = 'in_progress' AND session IN (SELECT session FROM item_counts
        JOIN sessions ON sessions.key = session
        WHERE status = 'in_progress' AND n AND NOT trimmed AND NOT cancelled)"""
    return [*view.select(Item, items), *view.select(Ticket, "WHERE status = 'claimed'")]
