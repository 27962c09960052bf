"""What the page of agents shows: everyone who has joined the board or holds work, and what they hold."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from gitobo.board import presence, queries, queue
from gitobo.board.ticket import Ticket
from gitobo.ids import Key
from gitobo.sessions import holds
from gitobo.sessions import queries as session_queries
from gitobo.store import Snapshot
from gitobo.tools.internal.pages.common import page
from gitobo.tools.internal.pages.paging import ListPage, PageQuery

_SHOWN_OF_AN_AGENT = 3
# Stands for the holders that gave no name. No agent can have this one, since names are trimmed.
_UNNAMED = ""


class Held(NamedTuple):
    """An item or a ticket that an agent holds. `kind` says which."""

    kind: str
    key: Key
    title: str
    is_submitted: bool = False
    is_abandoned: bool = False


@dataclass(frozen=True)
class AgentRow:
    name: str
    # None for a holder that has not joined the board.
    presence: presence.Presence | None
    # The first of the `total` pieces of work that it holds, abandoned ones first.
    held: list[Held]
    total: int


class _Holdings:
    def __init__(self, view: Snapshot) -> None:
        self._view = view
        self._tickets = {name or _UNNAMED: keys for name, keys in queries.held_tickets(view).items()}
        self._abandoned = {ticket.key for ticket in queue.stranded(view)}
        self._items: dict[str, list[Held]] = defaultdict(list)
        for item in session_queries.held_items(view):
            if item.hold:
                held = Held("item", item.key, item.title, is_abandoned=holds.is_abandoned(view, item.hold))
                self._items[item.hold.agent or _UNNAMED].append(held)

    @property
    def holders(self) -> set[str]:
        return self._tickets.keys() | self._items.keys()

    def count(self, name: str) -> int:
        return len(self._tickets.get(name, ())) + len(self._items.get(name, ()))

    def _of(self, name: str, abandoned: bool) -> Iterator[Held]:
        for key in self._tickets.get(name, ()):
            if (key in self._abandoned) == abandoned and (ticket := self._view.get(Ticket, key)):
                yield Held("ticket", key, ticket.title, ticket.status == "submitted", abandoned)
        yield from (each for each in self._items.get(name, ()) if each.is_abandoned == abandoned)

    def has_abandoned(self, name: str) -> bool:
        return any(self._of(name, abandoned=True))

    def of(self, name: str) -> Iterator[Held]:
        return chain(self._of(name, abandoned=True), self._of(name, abandoned=False))


@dataclass(frozen=True)
class AgentsPage:
    page: ListPage[AgentRow]


@page
def agents(view: Snapshot, query: PageQuery) -> AgentsPage:
    """Those who have abandoned work come first, and then the active ones."""
    joined: dict[str, presence.Presence] = {each.agent.name: each for each in presence.everyone(view)}
    holdings = _Holdings(view)
    names = sorted(
        [*joined, *sorted(holdings.holders - joined.keys())],
        key=lambda name: (
            not holdings.has_abandoned(name),
            name in joined and joined[name].status != "active",
        ),
    )

    def row(name: str) -> AgentRow:
        held = list(islice(holdings.of(name), _SHOWN_OF_AN_AGENT))
        return AgentRow(name, joined.get(name), held, holdings.count(name))

    return AgentsPage(query.paged(map(row, names[query.offset :]), len(names)))


@dataclass(frozen=True)
class HeldPage:
    holder: str
    page: ListPage[Held]


@page
def held_by(view: Snapshot, query: PageQuery) -> HeldPage:
    """All that the name in `q` holds."""
    holdings = _Holdings(view)
    rest = islice(holdings.of(query.q), query.offset, None)
    return HeldPage(query.q, query.paged(rest, holdings.count(query.q)))
