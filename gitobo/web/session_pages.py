"""What the pages of sessions and items show."""

from gitobo.board import queue
from gitobo.sessions import holds, views
from gitobo.sessions.answers import answer_on, by_key
from gitobo.sessions.approvals import approve_command
from gitobo.sessions.covered import covered
from gitobo.sessions.handles import find_session, item_handle, session_handle
from gitobo.sessions.models import CLOSED, ITEM_STATUSES, ORDER, Item, Session
from gitobo.sessions.questions import awaited
from gitobo.sessions.standing import children, session_rows, standing
from gitobo.store import Snapshot
from gitobo.text import comma_list
from gitobo.web.paging import PAGE_SIZE, Query, Values
from gitobo.web.verdicts import needs_signature

_FILTERS: dict[str, tuple[str, ...]] = {
    "open": tuple(status for status in ITEM_STATUSES if status not in CLOSED),
    **{status: (status,) for status in ITEM_STATUSES},
    "all": ITEM_STATUSES,
}
_MOST_KEPT = 4 * PAGE_SIZE


def _progress(view: Snapshot, session: Session) -> Values:
    parent = view.get(Session, session.parent)
    return {"now": standing(view, session), "name": session_handle(view, session), "parent": parent}


def sessions(view: Snapshot, query: Query) -> Values:
    """Those under way come first, and then the newest."""
    found = sorted(session_rows(view), key=lambda each: each.status in ("active", "paused"))[::-1]
    rest = (view.get(Session, each.key) for each in found[query.offset :])
    return {
        "page": query.paged((_progress(view, session) for session in rest if session), len(found)),
        "asked": [by_key(view, item.key) for item in awaited(view)[:PAGE_SIZE]],
    }


def _item(view: Snapshot, session: Session, item: Item) -> Values:
    return {
        "item": item,
        "id": item_handle(view, item),
        "covered": covered(item),
        "answer": answer_on(item),
        "holder": item.hold and holds.holder(view, item.hold),
        "waiting_on": views.obstacles(view, item).get("waiting_on", []),
        "ticket": next(queue.where(view, "from_item = ? AND finished = 0", item.key)[1], None)
        if item.status == "blocked"
        else None,
        "command": needs_signature(view) and approve_command(view, session, item),
    }


def session(view: Snapshot, query: Query) -> Values:
    found = find_session(view, query.key, trimmed=True)
    progress = _progress(view, found)
    now = progress["now"]
    counts = {name: sum(now.counts[status] for status in statuses) for name, statuses in _FILTERS.items()}
    show = query.choice(_FILTERS, "open" if now.open else "all")
    statuses = _FILTERS[show]
    clause = f"WHERE session = ? AND status IN ({', '.join('?' * len(statuses))}) ORDER BY {ORDER}"
    rest = view.select(Item, f"{clause} LIMIT ? OFFSET ?", found.key, *statuses, PAGE_SIZE, query.offset)
    page = query.paged(rest, counts[show])
    asked = [item.key for item in awaited(view)]
    opened = [*comma_list(query.items), *asked][:_MOST_KEPT]
    kept = (item for key in opened if (item := view.get(Item, key)) and item.session == found.key)
    shown = sorted({item.key: item for item in [*page.entries, *kept]}.values(), key=lambda i: i.position)
    return progress | {
        "children": [child for child in children(view, found) if not child.trimmed_at],
        "filters": {name: n for name, n in counts.items() if n or name in (show, "all")},
        "show": show,
        "page": page,
        "rows": [_item(view, found, item) for item in shown],
        "opened": opened,
        "asked": asked,
    }
