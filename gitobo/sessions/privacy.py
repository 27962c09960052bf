"""Private sessions and items, whose text is kept out of everything that goes with the code."""

from gitobo.sessions.models import Item, Session
from gitobo.store import Snapshot


def is_private(view: Snapshot, record: Session | Item) -> bool:
    """An item is as private as its session, and a child session as its parent and the item that it is for."""
    seen = set()
    pending: list[Session | Item | None] = [record]
    while pending:
        if (each := pending.pop()) is None or each.key in seen:
            continue
        if each.private:
            return True
        seen.add(each.key)
        if isinstance(each, Item):
            pending.append(view.get(Session, each.session))
        else:
            pending += view.get(Session, each.parent), view.get(Item, each.parent_item)
    return False
