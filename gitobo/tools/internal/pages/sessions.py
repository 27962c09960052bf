"""What the list of sessions and a session's own page show."""

from dataclasses import dataclass

from gitobo.ids import Key
from gitobo.sessions import queries
from gitobo.sessions.answers import by_key
from gitobo.sessions.handles import find_session, session_handle
from gitobo.sessions.models import CLOSED, ITEM_STATUSES, Item, ItemStatus, Session
from gitobo.sessions.questions import awaited
from gitobo.sessions.session_status import SessionSummary, session_rows, summarize
from gitobo.store import Snapshot
from gitobo.text import comma_list
from gitobo.tools.internal.pages.common import page
from gitobo.tools.internal.pages.items import ItemRow, item_rows
from gitobo.tools.internal.pages.paging import PAGE_SIZE, Page, Query

_FILTERS: dict[str, tuple[ItemStatus, ...]] = {
    "open": tuple(status for status in ITEM_STATUSES if status not in CLOSED),
    **{status: (status,) for status in ITEM_STATUSES},
    "all": ITEM_STATUSES,
}
_MOST_OPENED = 4 * PAGE_SIZE


@dataclass(frozen=True)
class Progress:
    now: SessionSummary
    name: str
    parent: Session | None


def _progress(view: Snapshot, session: Session) -> Progress:
    return Progress(
        summarize(view, session), session_handle(view, session), view.get(Session, session.parent)
    )


@dataclass(frozen=True)
class SessionsPage:
    page: Page[Progress]
    # The items about which an agent is waiting for an answer.
    asked: list[tuple[Session, Item]]


@page
def sessions(view: Snapshot, query: Query) -> SessionsPage:
    """Those under way come first, and then the newest."""
    found = sorted(session_rows(view), key=lambda each: each.status in ("active", "paused"))[::-1]
    rest = (view.get(Session, each.key) for each in found[query.offset :])
    return SessionsPage(
        page=query.paged((_progress(view, session) for session in rest if session), len(found)),
        asked=[by_key(view, item.key) for item in awaited(view)[:PAGE_SIZE]],
    )


@dataclass(frozen=True)
class SessionPage:
    progress: Progress
    children: list[Session]
    # How many items each filter would show, and the filter in use.
    filters: dict[str, int]
    show: str
    page: Page[Item]
    # The page's items, with those that are opened though the filter leaves them out.
    rows: list[ItemRow]
    opened: list[Key]


@page
def session(view: Snapshot, query: Query) -> SessionPage:
    found = find_session(view, query.key, trimmed=True)
    progress = _progress(view, found)
    now = progress.now
    counts = {name: sum(now.counts[status] for status in statuses) for name, statuses in _FILTERS.items()}
    show = query.choice(_FILTERS, "open" if now.open else "all")
    items = query.paged(queries.by_score(view, found, _FILTERS[show], PAGE_SIZE, query.offset), counts[show])
    asked = [item.key for item in awaited(view)]
    opened = [*map(Key, comma_list(query.items)), *asked][:_MOST_OPENED]
    kept = (item for key in opened if (item := view.get(Item, key)) and item.session == found.key)
    shown = sorted({item.key: item for item in [*items.entries, *kept]}.values(), key=lambda i: i.position)
    return SessionPage(
        progress=progress,
        children=[child for child in queries.children(view, found) if not child.trimmed_at],
        filters={name: n for name, n in counts.items() if n or name in (show, "all")},
        show=show,
        page=items,
        rows=item_rows(view, shown),
        opened=opened,
    )
