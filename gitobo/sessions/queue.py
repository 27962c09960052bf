"""Which item comes next for this caller, and why the others do not."""

from collections.abc import Iterator

from gitobo.ids import Key
from gitobo.sessions import holds, queries
from gitobo.sessions.dependencies import open_dependencies, waiting_items
from gitobo.sessions.handles import item_handles
from gitobo.sessions.models import OFFERED, Item, Session
from gitobo.store import Snapshot
from gitobo.text import listed

# How many items a reply explains when none is ready.
EXPLAINED = 20


def _keys_in_order(view: Snapshot, session: Session, after: Item | None) -> Iterator[Key]:
    """The keys in the order in which items are offered: in progress, then pending, then deferred.

    If the item `after` is closed or blocked, it is placed among the pending ones.
    """
    statuses = OFFERED
    if after:
        statuses = OFFERED[OFFERED.index(after.status if after.status in OFFERED else "pending") :]
    for status in statuses:
        yield from queries.keys_by_score(view, session, status, after if status == statuses[0] else None)


def _holds_any(view: Snapshot, session: Session) -> bool:
    """Whether the calling server holds an item here. If so, it does not resume an ended server's work."""
    started = queries.by_score(view, session, ["in_progress"])
    return any(
        item.hold and item.hold.server == view.caller.server and not holds.is_anothers(view, item.hold)
        for item in started
    )


def next_item(view: Snapshot, session: Session, after: Item | None = None) -> tuple[Item | None, list[Item]]:
    """The first item that this caller may work on, and the first few passed over on the way."""
    passed: list[Item] = []
    waiting: set[Key] | None = None
    for key in _keys_in_order(view, session, after):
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
        if not (item.verdict == "denied" or item.is_absent or is_held or key in (waiting or ())):
            return item, passed
        if len(passed) < EXPLAINED:
            passed.append(item)
    return None, passed


def obstacle(view: Snapshot, item: Item) -> str:
    """What keeps an open item from being offered."""
    if item.status == "blocked":
        summary = (item.blocker or {}).get("summary")
        return f"blocked: {summary}" if summary else "blocked"
    if item.approval and item.verdict == "denied":
        return f"denied: {item.approval.note}" if item.approval.note else "denied"
    if item.is_absent:
        return "the scanner no longer finds it"
    if item.hold and (holds.is_anothers(view, item.hold) or holds.is_resumable(view, item.hold)):
        return f"held by {holds.holder(view, item.hold)}"
    return f"waits for item {listed(item_handles(view, open_dependencies(view, item)))}"
