"""Which item comes next for this caller, and why the others do not."""

from collections.abc import Iterator

from gitobo.sessions import holds
from gitobo.sessions.dependencies import open_dependencies, waiting_items
from gitobo.sessions.handles import item_handles
from gitobo.sessions.models import OFFERED, ORDER, Item, Session
from gitobo.store import Snapshot
from gitobo.text import listed

EXPLAINED = 20


def _line(view: Snapshot, session: Session, after: Item | None) -> Iterator[str]:
    """In progress, then pending, then deferred. A closed or blocked `after` stands among the pending."""
    statuses = OFFERED
    if after:
        statuses = OFFERED[OFFERED.index(after.status if after.status in OFFERED else "pending") :]
    for status in statuses:
        start = after.position if after and status == statuses[0] else ()
        beyond = f"AND ({ORDER}) > (?, ?, ?, ?)" if start else ""
        sql = f"SELECT key FROM items WHERE session = ? AND status = ? {beyond} ORDER BY {ORDER}"
        yield from (key for (key,) in view.query(sql, session.key, status, *start))


def _holds_any(view: Snapshot, session: Session) -> bool:
    """Whether the calling server has work of its own here, and so leaves an ended server's to another."""
    started = view.select(Item, "WHERE session = ? AND status = 'in_progress'", session.key)
    return any(
        item.hold and item.hold.server == view.caller.server and not holds.is_anothers(view, item.hold)
        for item in started
    )


def next_item(view: Snapshot, session: Session, after: Item | None = None) -> tuple[Item | None, list[Item]]:
    """The first item that this caller may work on, and the first few passed over on the way."""
    passed: list[Item] = []
    waiting: set[str] | None = None
    for key in _line(view, session, after):
        if len(passed) == EXPLAINED and key in (waiting or ()):
            continue  # without reading it, which is most of the cost of passing a long chain
        if (item := view.get(Item, key)) is None:
            continue
        # Only an open dependency can hold an item back, and only then is the whole graph worth reading.
        if waiting is None and open_dependencies(view, item):
            waiting = waiting_items(view, session)
        is_held = holds.is_anothers(view, item.hold) or (
            holds.is_resumable(view, item.hold) and _holds_any(view, session)
        )
        if not (item.verdict == "denied" or is_held or key in (waiting or ())):
            return item, passed
        if len(passed) < EXPLAINED:
            passed.append(item)
    return None, passed


def obstacle(view: Snapshot, item: Item) -> str:
    """What keeps an open item from being offered."""
    if item.status == "blocked":
        summary = (item.blocker or {}).get("summary")
        return f"blocked: {summary}" if summary else "blocked"
    if item.verdict == "denied":
        return "denied"
    if item.hold and (holds.is_anothers(view, item.hold) or holds.is_resumable(view, item.hold)):
        return f"held by {holds.holder(view, item.hold)}"
    return f"waits for item {listed(item_handles(view, open_dependencies(view, item)))}"
