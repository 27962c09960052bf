"""What the pages of tickets, agents and memory show."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from gitobo.board import presence, queries, queue, views
from gitobo.board.models import MEMORY_TYPES, Memory
from gitobo.board.search import ranking
from gitobo.board.ticket import Ticket
from gitobo.board.views import TicketRow, TicketView
from gitobo.code.locations import located_ahead
from gitobo.ids import Key
from gitobo.sessions.models import Item
from gitobo.store import Snapshot
from gitobo.tools.internal.pages.common import page
from gitobo.tools.internal.pages.paging import Page, Query
from gitobo.tools.internal.pages.verdicts import needs_signature, review_command

_SHOWN_IN_A_COLUMN = 10
_SHOWN_OF_AN_AGENT = 3


class Column(NamedTuple):
    name: str
    total: int
    rows: list[TicketRow]


@dataclass(frozen=True)
class TicketsPage:
    """A `page` of the column that `show` names, or else the top of all `columns`."""

    show: str
    page: Page[TicketRow] | None
    columns: list[Column]


@page
def tickets(view: Snapshot, query: Query) -> TicketsPage:
    waits = queue.Waits(view)

    def rows(found: Iterator[Ticket]) -> Iterator[TicketRow]:
        return (views.ticket_row(view, ticket, waits, brief=True) for ticket in found)

    def top(name: str) -> Column:
        total, found = queries.in_column(view, name)
        return Column(name, total, list(islice(rows(found), _SHOWN_IN_A_COLUMN)))

    if show := query.choice(queries.COLUMNS):
        total, found = queries.in_column(view, show, query.offset)
        return TicketsPage(show, query.paged(rows(found), total), [])
    return TicketsPage(show, None, [top(name) for name in queries.COLUMNS])


@dataclass(frozen=True)
class TicketPage:
    ticket: Ticket
    shown: TicketView
    # The item that it was made from.
    item: Item | None
    reviewable: bool
    digest: str
    is_own: bool
    # The command that approves it, where the page cannot.
    command: str | None


@page
def ticket(view: Snapshot, query: Query) -> TicketPage:
    found = queue.find_ticket(view, query.key)
    review = found.latest_review
    # An agent's approval has closed it, and the team's policy still wants a person's.
    needs_more = found.status == "closed" and review is not None and not view.policy.accepts(review.channel)
    return TicketPage(
        ticket=found,
        shown=views.ticket_view(view, found),
        item=view.get(Item, found.from_item),
        reviewable=found.status == "submitted" or needs_more,
        digest=found.digest(found.latest_submission),
        is_own=found.is_work_of(view.user),
        command=review_command(found) if needs_signature(view) else None,
    )


@dataclass(frozen=True)
class AgentRow:
    presence: presence.Presence
    # The first of the `total` tickets that it holds.
    held: list[Ticket]
    total: int


@dataclass(frozen=True)
class AgentsPage:
    page: Page[AgentRow]


@page
def agents(view: Snapshot, query: Query) -> AgentsPage:
    everyone = sorted(presence.everyone(view), key=lambda each: each.status != "active")
    keys_by_holder = queries.keys_by_holder(view)

    def row(each: presence.Presence) -> AgentRow:
        keys = keys_by_holder.get(each.agent.name, [])
        held = (view.get(Ticket, key) for key in keys[:_SHOWN_OF_AN_AGENT])
        return AgentRow(each, list(filter(None, held)), len(keys))

    return AgentsPage(query.paged(map(row, everyone[query.offset :]), len(everyone)))


@dataclass(frozen=True)
class MemoryPage:
    # How many entries each filter would show, and the filter in use.
    filters: dict[str, int]
    show: str
    page: Page[Memory]
    shown: dict[Key, views.MemoryView]


def _search(view: Snapshot, query: Query, archived: bool) -> Iterator[Memory]:
    hits = ranking.ranked(view, ranking.keyword_rounds(view, query.q, archived), archived)
    return (hit.read(view) for hit in islice(hits, query.offset, None))


@page
def memory(view: Snapshot, query: Query) -> MemoryPage:
    """A search is of all live entries or of the archive, as the tools' is. Other filters are for lists."""
    live = queries.memory_counts(view)
    counts: dict[str, int] = {
        "all": live.total(),
        "pinned": queries.memory_counts(view, pinned=True).total(),
        **{str(kind): live[kind] for kind in MEMORY_TYPES},
        "archived": queries.memory_counts(view, archived=True).total(),
    }
    show = query.choice(counts, "all")
    if query.q:
        show = "archived" if show == "archived" else "all"
        entries = query.paged(_search(view, query, show == "archived"))
        counts = {name: counts[name] for name in ("all", "archived")}
    elif show == "archived":
        entries = query.paged(queries.archived_memories(view, query.offset), counts[show])
    else:
        kind = show if show in MEMORY_TYPES else None
        rest = queries.live_memories(view, kind=kind, pinned=show == "pinned", offset=query.offset)
        entries = query.paged(rest, counts[show])
    shown = {each.key: views.memory_view(view, each) for each in located_ahead(view, entries.entries)}
    return MemoryPage(
        {name: n for name, n in counts.items() if n or name in (show, "all")}, show, entries, shown
    )
