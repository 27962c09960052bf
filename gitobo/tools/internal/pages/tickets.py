"""What the board of tickets and a ticket's own page show."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from gitobo.board import memories, queries, queue, views
from gitobo.board.models import Memory
from gitobo.board.ticket import Ticket
from gitobo.board.views import TicketRow, TicketView
from gitobo.search.filters import parse_filter
from gitobo.search.matches import Matches
from gitobo.sessions.models import Item
from gitobo.store import Snapshot
from gitobo.tools.internal.pages.common import page
from gitobo.tools.internal.pages.paging import ListPage, PageQuery
from gitobo.tools.internal.pages.verdicts import needs_signature

_SHOWN_IN_A_COLUMN = 10
_SHOWN_MEMORIES = 10


class Card(NamedTuple):
    row: TicketRow
    # An agent's approval has closed it, and the team's policy still asks for a person's.
    needs_approval: bool


class Column(NamedTuple):
    name: str
    total: int
    cards: list[Card]


@dataclass(frozen=True)
class TicketsPage:
    """A `page` of the column that `show` names, or else the top of all `columns`."""

    show: str
    page: ListPage[Card] | None
    columns: list[Column]


@page
def tickets(view: Snapshot, query: PageQuery) -> TicketsPage:
    not_accepted = queries.channels_not_accepted(view)
    among = Matches(view, parse_filter(query.q)).of_kind("ticket").keys() if query.q else None

    def column(name: str, offset: int = 0) -> tuple[int, Iterator[Card]]:
        abandoned = (each.key for each in queue.stranded(view)) if name == "in_progress" else ()
        total, found = queries.in_column(view, name, offset, abandoned, among)
        return total, (
            Card(views.ticket_row(view, each, brief=True), each.approved_through in not_accepted)
            for each in found
        )

    if show := query.choice(queries.COLUMNS):
        total, cards = column(show, query.offset)
        return TicketsPage(show, query.paged(cards, total), [])
    tops = ((name, *column(name)) for name in queries.COLUMNS)
    return TicketsPage(
        show,
        None,
        [Column(name, total, list(islice(cards, _SHOWN_IN_A_COLUMN))) for name, total, cards in tops],
    )


@dataclass(frozen=True)
class TicketPage:
    ticket: Ticket
    shown: TicketView
    # The item that it was made from.
    item: Item | None
    memories: list[Memory]
    needs_approval: bool
    reviewable: bool
    digest: str
    is_own: bool
    # Whether only a command can approve it, and that command.
    must_sign: bool
    command: str


@page
def ticket(view: Snapshot, query: PageQuery) -> TicketPage:
    found = queue.find_ticket(view, query.key)
    channel = found.approved_through
    return TicketPage(
        ticket=found,
        shown=views.ticket_view(view, found),
        item=view.get(Item, found.from_item),
        memories=list(islice(memories.with_term(view, f"ticket {found.id}", None), _SHOWN_MEMORIES)),
        needs_approval=channel in queries.channels_not_accepted(view),
        reviewable=found.status == "submitted" or (channel is not None and not view.policy.accepts(channel)),
        digest=found.digest(found.latest_submission),
        is_own=found.is_work_of(view.user),
        must_sign=needs_signature(view),
        command=views.review_command(view, found),
    )
