"""What the front page shows: all that waits for a person, and the sessions under way."""

from dataclasses import dataclass
from functools import partial
from itertools import islice

from gitobo.ids import Key
from gitobo.sessions import queries
from gitobo.sessions.models import OFFERED, Item, Session
from gitobo.sessions.session_status import rows_under_way
from gitobo.store import Snapshot
from gitobo.tools.context import Context
from gitobo.tools.inbox import Inbox, InboxEntry, read_inbox
from gitobo.tools.internal.pages.common import Summary, page
from gitobo.tools.internal.pages.items import ListedItem, item_rows
from gitobo.tools.internal.pages.paging import PAGE_SIZE, ListPage, PageQuery
from gitobo.tools.internal.pages.sessions import SessionProgress, progress_of

_SHOWN_SESSIONS = 5


@dataclass(frozen=True)
class InboxPage:
    page: ListPage[InboxEntry]
    counts: dict[str, int]
    # The items that agents have asked about, which can be answered in place.
    questions: dict[Key, ListedItem]
    # The sessions that hold a scanner's findings, which are best reviewed by rule.
    scans: set[Key]
    # The newest of the sessions under way, and how many of those there are.
    sessions: list[SessionProgress]
    session_count: int


def _is_scan(view: Snapshot, key: Key) -> bool:
    session = view.get(Session, key)
    first = next(queries.by_score(view, session, OFFERED, 1), None) if session else None
    return bool(first and first.text_key("rule"))


def _look(context: Context, view: Snapshot, query: PageQuery) -> InboxPage:
    reply = read_inbox(context, view, Inbox(limit=PAGE_SIZE, offset=query.offset))
    entries = reply["entries"]
    asked = (view.get(Item, each["key"]) for each in entries if each["kind"] == "question")
    under_way = [each.key for each in rows_under_way(view)][::-1]
    sessions = filter(None, (view.get(Session, key) for key in under_way))
    return InboxPage(
        page=query.paged(entries, reply["total"]),
        counts={str(kind): number for kind, number in reply["counts"].items()},
        questions={row.item.key: row for row in item_rows(view, filter(None, asked))},
        scans={each["key"] for each in entries if each["kind"] == "approval" and _is_scan(view, each["key"])},
        sessions=[progress_of(view, each) for each in islice(sessions, _SHOWN_SESSIONS)],
        session_count=len(under_way),
    )


def inbox(context: Context, query: PageQuery) -> tuple[InboxPage, Summary]:
    return page(partial(_look, context))(context, query)
