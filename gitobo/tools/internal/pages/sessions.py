"""What the list of sessions and a session's own page show."""

from bisect import bisect_right
from dataclasses import dataclass

from gitobo.ids import Key
from gitobo.search.filters import parse_filter
from gitobo.search.matches import ItemGroup, grouped
from gitobo.search.queries import Query as ItemQuery
from gitobo.sessions import queries
from gitobo.sessions.answers import by_key
from gitobo.sessions.handles import find_session, session_handle
from gitobo.sessions.models import ITEM_STATUSES, UNDER_WAY, Item, Session
from gitobo.sessions.questions import awaited
from gitobo.sessions.session_status import SessionSummary, session_rows, summarize
from gitobo.store import Snapshot
from gitobo.text import comma_list
from gitobo.tools.internal.pages.common import page
from gitobo.tools.internal.pages.groups import CHOICES, Batch, batch, matching
from gitobo.tools.internal.pages.items import ListedItem, item_rows
from gitobo.tools.internal.pages.paging import PAGE_SIZE, ListPage, PageQuery
from gitobo.tools.internal.pages.verdicts import needs_signature

_MOST_OPENED = 4 * PAGE_SIZE


@dataclass(frozen=True)
class SessionProgress:
    now: SessionSummary
    name: str
    parent: Session | None


def progress_of(view: Snapshot, session: Session) -> SessionProgress:
    return SessionProgress(
        summarize(view, session), session_handle(view, session), view.get(Session, session.parent)
    )


@dataclass(frozen=True)
class SessionsPage:
    page: ListPage[SessionProgress]


@page
def sessions(view: Snapshot, query: PageQuery) -> SessionsPage:
    """Those under way come first, and then the newest."""
    found = sorted(session_rows(view), key=lambda each: each.status in UNDER_WAY)[::-1]
    rest = (view.get(Session, each.key) for each in found[query.offset :])
    return SessionsPage(query.paged((progress_of(view, session) for session in rest if session), len(found)))


@dataclass(frozen=True)
class SessionPage:
    progress: SessionProgress
    children: list[Session]
    # How many items each choice above the list would show, and the choice in use.
    filters: dict[str, int]
    show: str
    can_group: bool
    must_sign: bool
    # Its entries are keys of items, or groups of them.
    page: ListPage[Key] | ListPage[ItemGroup]
    batches: list[Batch]
    # The page's single items, with those that are open on the page though the filter leaves them out.
    rows: list[ListedItem]
    opened: list[Key]
    # All the items that match, where a filter was typed.
    matched: Batch | None


def _counts(view: Snapshot, now: SessionSummary, text: str) -> dict[str, int]:
    """The number of items behind each choice above the list.

    Without a filter these are the session's stored counts. With one, a stored count of zero saves a query.
    """
    known = {
        "open": now.open,
        "all": now.total,
        **{str(status): now.counts[status] for status in ITEM_STATUSES},
    }
    return {
        name: known[name]
        if name in known and not (text and known[name])
        else matching(view, now.session, f"{text} {term}").count()
        for name, term in CHOICES.items()
    }


def _items_page(view: Snapshot, query: PageQuery, found: ItemQuery, total: int) -> ListPage[Key]:
    """One page of a session's items.

    The next page starts after this one's last item. A page number would skip items that have since moved up.
    """

    def position(key: Key) -> tuple[int, float, str, str]:
        return by_key(view, key)[1].position

    offset = query.offset
    if last := view.get(Item, Key(query.after)):
        offset = bisect_right(found.keys(), last.position, key=position)
    keys = found.keys(offset, PAGE_SIZE)
    return ListPage(keys, offset, total, offset + len(keys) < total, keys[-1] if keys else "")


@page
def session(view: Snapshot, query: PageQuery) -> SessionPage:
    found = find_session(view, query.key, trimmed=True)
    progress = progress_of(view, found)
    names_status = any(term.field == "status" for term in parse_filter(query.q))
    usual = "all" if names_status or not progress.now.open else "to_review" if query.group else "open"
    show, counts = query.choice(CHOICES, usual), _counts(view, progress.now, query.q)
    where = f"{query.q} {CHOICES[show]}".strip()
    matches = matching(view, found, where)
    listed: ListPage[Key] | ListPage[ItemGroup]
    batches = []
    if found.trimmed_at:  # filters do not look into such a session
        everything = queries.by_score(view, found, ITEM_STATUSES, PAGE_SIZE, query.offset)
        listed, counts = query.paged((item.key for item in everything), progress.now.total), {}
        keys = listed.entries
    elif query.group:
        groups = grouped(matches.item_rows(), query.group)
        listed = query.paged(groups[query.offset :], len(groups))
        batches = [batch(view, found, where, each, query.group) for each in listed.entries if each.name]
        keys = [each.rows[0].key for each in listed.entries if not each.name]
    else:
        listed = _items_page(view, query, matches, counts[show])
        keys = listed.entries
    opened = [*map(Key, comma_list(query.items)), *(item.key for item in awaited(view))][:_MOST_OPENED]
    items = (view.get(Item, key) for key in {*keys, *opened})
    shown = sorted((item for item in items if item and item.session == found.key), key=lambda i: i.position)
    matched = ItemGroup(found.key, None, matches.item_rows() if query.q else [])
    return SessionPage(
        progress=progress,
        children=[child for child in queries.children(view, found) if not child.trimmed_at],
        filters={name: n for name, n in counts.items() if n or name in (show, "all")},
        show=show,
        can_group=bool(query.group) or any(item.text_key("rule") or item.text_key("file") for item in shown),
        must_sign=needs_signature(view),
        page=listed,
        batches=batches,
        rows=item_rows(view, shown),
        opened=opened,
        matched=batch(view, found, where, matched, None) if len(matched.rows) > 1 else None,
    )
