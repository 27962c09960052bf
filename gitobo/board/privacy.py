"""Which records of any kind are private: those marked so, and those that may repeat their text."""

from gitobo.board.models import Memory
from gitobo.board.ticket import Ticket
from gitobo.ids import Key
from gitobo.sessions import privacy
from gitobo.sessions.models import Item, Session
from gitobo.store import Record, Snapshot


def is_private(view: Snapshot, record: Record | None) -> bool:
    """A ticket is as private as the item that it was made from, and a memory as the tickets it is about."""
    if isinstance(record, Session | Item):
        return privacy.is_private(view, record)
    if isinstance(record, Ticket):
        return record.private or is_private(view, view.get(Item, record.from_item))
    if isinstance(record, Memory):
        keys = (Key(name.lower().removeprefix("tk-")) for name in record.related_tickets)
        return any(is_private(view, view.get(Ticket, key)) for key in keys)
    return False
