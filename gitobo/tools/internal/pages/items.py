"""What is shown of an item: in any list, and on its own page with its history."""

from collections.abc import Iterable
from dataclasses import dataclass

from gitobo.audit.log import LogEntry, StateLog
from gitobo.board.queries import ticket_for
from gitobo.board.ticket import Ticket
from gitobo.code.anchor import LocationView
from gitobo.code.excerpt import ExcerptLine, excerpt
from gitobo.code.locations import located_ahead, location_of
from gitobo.errors import NotFound
from gitobo.ids import Key
from gitobo.sessions import holds, views
from gitobo.sessions.answers import Answer, answer_on, by_key
from gitobo.sessions.approvals import approve_command
from gitobo.sessions.approved_text import CoveredText, covered
from gitobo.sessions.findings import finding_view
from gitobo.sessions.handles import item_handle
from gitobo.sessions.models import Item, Session
from gitobo.sessions.questions import awaited
from gitobo.sessions.revisions import TextRevision, revision
from gitobo.sessions.wording import finding_remarks
from gitobo.store import Snapshot
from gitobo.text import quoted
from gitobo.tools.internal.pages.common import page
from gitobo.tools.internal.pages.paging import ListPage, PageQuery
from gitobo.tools.internal.pages.verdicts import needs_signature


@dataclass(frozen=True)
class ListedItem:
    session: Session
    item: Item
    id: int | str
    covered: CoveredText
    # The covered text below the title, as labels and values.
    facts: list[tuple[str, str]]
    answer: Answer | None
    revision: TextRevision | None
    # An agent is blocked until the item is answered.
    is_awaited: bool
    holder: str | None
    waiting_on: list[int | str]
    ticket: Ticket | None
    location: LocationView | None
    code: list[ExcerptLine]
    # What later scans have said about it.
    scan_remarks: list[str]
    # Whether only a command can approve it, and that command.
    must_sign: bool
    command: str


def _facts(text: CoveredText, location: LocationView | None) -> list[tuple[str, str]]:
    """The file and lines are left out where the caption of the code gives the very same."""
    caption = {}
    if location and location["path"] and "was" not in location:
        caption = {"file": location["path"], "line": location["line"], "end_line": location.get("end_line")}
    repeated = {(name, str(value)) for name, value in caption.items() if value}
    return [fact for fact in text.text[1:] if fact not in repeated]


def item_rows(view: Snapshot, items: Iterable[Item]) -> list[ListedItem]:
    blocking = {item.key for item in awaited(view)}

    def row(session: Session, item: Item) -> ListedItem:
        location, text = location_of(view, item), covered(item)
        place = location.view() if location else None
        return ListedItem(
            session=session,
            item=item,
            id=item_handle(view, item),
            covered=text,
            facts=_facts(text, place),
            answer=answer_on(item),
            revision=revision(view, item),
            is_awaited=item.key in blocking,
            holder=holds.holder(view, item.hold) if item.hold else None,
            waiting_on=views.obstacles(view, item).get("waiting_on", []),
            ticket=ticket_for(view, item.key) if item.status == "blocked" else None,
            location=place,
            code=excerpt(view, location),
            scan_remarks=finding_remarks(finding_view(view, item)),
            must_sign=needs_signature(view),
            command=approve_command(view, session, item),
        )

    return [row(*by_key(view, item.key)) for item in located_ahead(view, items)]


@dataclass(frozen=True)
class ItemPage:
    row: ListedItem
    # Its history.
    page: ListPage[LogEntry]


@page
def item(view: Snapshot, query: PageQuery) -> ItemPage:
    if (found := view.get(Item, Key(query.key))) is None:
        raise NotFound(f"There is no item {quoted(query.key)}.", "Choose one in its session.")
    view.need_history()
    log = StateLog(view, record=found)
    return ItemPage(item_rows(view, [found])[0], query.paged(log.entries(query.offset), log.count()))
