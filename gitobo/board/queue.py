"""Finds tickets by id, and works out which are ready, wait for other tickets, or have lost their holder."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from gitobo.board import presence, queries
from gitobo.board.ticket import Ticket
from gitobo.errors import NotFound, Refused
from gitobo.graph import cycle_members, cycle_through
from gitobo.ids import Key
from gitobo.store import Snapshot, path_of
from gitobo.store.prefixes import find_by_prefix
from gitobo.text import quoted

Lookup = Callable[[Key], Ticket | None]


def find_ticket(view: Snapshot, ticket_id: str) -> Ticket:
    key = Key(ticket_id.strip().lower().removeprefix("tk-"))
    if ticket := view.get(Ticket, key) or find_by_prefix(view, Ticket, key):
        return ticket
    if reason := view.damaged().get(path_of(Ticket.folder, key)):
        raise NotFound(f"The record of TK-{key} is damaged: {reason}.", "Run `git oboe doctor`.")
    raise NotFound(
        f"There is no ticket {quoted(ticket_id)}.",
        "List them with `git oboe ticket list --all`.",
        "List them with memory_list_tickets.",
    )


def unfinished_needs(ticket: Ticket, lookup: Lookup) -> list[Key]:
    return [key for key in ticket.depends_on if (need := lookup(key)) and not need.is_finished]


def is_on_cycle(ticket: Ticket, lookup: Lookup) -> bool:
    """Whether it depends on itself through unfinished tickets. This reads every ticket that it waits for."""
    pending, seen = [ticket], set[Key]()
    while pending and ticket.key not in seen:
        needs = set(unfinished_needs(pending.pop(), lookup)) - seen
        seen |= needs
        pending += filter(None, map(lookup, needs))
    return ticket.key in seen


class TicketDependencies:
    """Which tickets each ticket is still waiting for.

    The tickets on a cycle, which only a merge can produce, wait for none.
    """

    def __init__(self, view: Snapshot) -> None:
        self._view = view

    def is_on_cycle(self, key: Key) -> bool:
        view = self._view
        if TicketDependencies not in view.known:
            ticket, lookup = view.stored(Ticket, key), partial(view.stored, Ticket)
            if not (ticket and unfinished_needs(ticket, lookup) and queries.dependents(view, key)):
                return False
            view.known[TicketDependencies] = cycle_members(queries.dependency_graph(view))
        return key in view.known[TicketDependencies]

    def of(self, ticket: Ticket) -> list[str]:
        needs = [] if ticket.is_finished else unfinished_needs(ticket, partial(self._view.get, Ticket))
        return [] if not needs or self.is_on_cycle(ticket.key) else [f"TK-{key}" for key in needs]


def resolve_needs(view: Snapshot, ticket_ids: Sequence[str], planned: Mapping[str, Key] = {}) -> list[Key]:
    """The keys for a ticket's `depends_on`. `planned` has those of tickets that are created with it."""
    return list(dict.fromkeys(planned.get(each) or find_ticket(view, each).key for each in ticket_ids))


def refuse_cycle(view: Snapshot, ticket: Ticket) -> None:
    if cycle := cycle_through(queries.dependency_graph(view) | {ticket.key: ticket.depends_on}, ticket.key):
        steps = " -> ".join(f"TK-{each}" for each in cycle[:12])
        raise Refused(f"depends_on would form a cycle: {steps}.", "Remove one of these dependencies.")


def ready_for(view: Snapshot, name: str) -> Iterator[Ticket]:
    """The tickets that this name can start on now, best first."""
    waits = TicketDependencies(view)
    return (ticket for ticket in queries.open_tickets_for(view, name) if not waits.of(ticket))


def is_stranded(view: Snapshot, ticket: Ticket) -> bool:
    """Claimed by someone who has left."""
    return ticket.status == "claimed" and presence.is_absent(view, ticket.hold)


def stranded(view: Snapshot) -> list[Ticket]:
    """The claimed tickets whose holder has left. Those of active agents are not even read."""
    known = filter(None, (presence.presence_of(view, name) for name in queries.holders(view)))
    active = (each.agent.name for each in known if each.status == "active")
    return [ticket for ticket in queries.claimed_by_others_than(view, active) if is_stranded(view, ticket)]
