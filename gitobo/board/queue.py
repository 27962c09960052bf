"""Finds tickets by id, and works out which are ready, waiting on others, or left by their holder."""

from collections.abc import Callable, Iterator, Sequence

from gitobo.board import presence, queries
from gitobo.board.ticket import Ticket
from gitobo.errors import NotFound, Refused
from gitobo.graph import cycle_members, cycle_through
from gitobo.ids import Key
from gitobo.store import Snapshot, path_of
from gitobo.text import quoted

Lookup = Callable[[Key], Ticket | None]


def find_ticket(view: Snapshot, ticket_id: str) -> Ticket:
    key = Key(ticket_id.strip().lower().removeprefix("tk-"))
    if ticket := view.get(Ticket, key):
        return ticket
    if reason := view.damaged().get(path_of(Ticket.folder, key)):
        raise NotFound(f"The record of TK-{key} is damaged: {reason}.", "Run `git oboe doctor`.")
    raise NotFound(
        f"There is no ticket {quoted(ticket_id)}.",
        "List them with `git oboe ticket list --all`.",
        "List them with memory_list_tickets.",
    )


def unfinished_needs(ticket: Ticket, lookup: Lookup) -> list[Key]:
    """The keys of the tickets that this one waits for. A member of a cycle, made by a merge, has none."""
    graph: dict[Key, list[Key]] = {}
    pending = [ticket]
    while pending:
        current = pending.pop()
        if current.key not in graph:
            needs = [need for key in current.depends_on if (need := lookup(key)) and not need.is_finished]
            graph[current.key] = [need.key for need in needs]
            pending += needs
    return [] if any(ticket.key in needs for needs in graph.values()) else graph[ticket.key]


class Waits:
    """`unfinished_needs` for the present, from the index, for any number of tickets."""

    def __init__(self, view: Snapshot) -> None:
        self._view = view
        self._cycles: set[Key] | None = None

    def of(self, ticket: Ticket) -> list[str]:
        needs = [
            key for key in ticket.depends_on if (need := self._view.get(Ticket, key)) and not need.is_finished
        ]
        if needs and self._cycles is None:
            self._cycles = cycle_members(queries.dependency_graph(self._view))
        return (
            [] if ticket.is_finished or ticket.key in (self._cycles or ()) else [f"TK-{key}" for key in needs]
        )


def resolve_needs(view: Snapshot, ticket_ids: Sequence[str]) -> list[Key]:
    """The keys for a ticket's `depends_on`."""
    return list(dict.fromkeys(find_ticket(view, ticket_id).key for ticket_id in ticket_ids))


def refuse_cycle(view: Snapshot, ticket: Ticket) -> None:
    if cycle := cycle_through(queries.dependency_graph(view) | {ticket.key: ticket.depends_on}, ticket.key):
        steps = " -> ".join(f"TK-{each}" for each in cycle[:12])
        raise Refused(f"depends_on would form a cycle: {steps}.", "Remove one of these dependencies.")


def ready_for(view: Snapshot, name: str) -> Iterator[Ticket]:
    """The tickets that this name can start on now, best first."""
    waits = Waits(view)
    return (ticket for ticket in queries.open_tickets_for(view, name) if not waits.of(ticket))


def is_stranded(view: Snapshot, ticket: Ticket) -> bool:
    """Claimed by someone who has left."""
    return ticket.status == "claimed" and presence.is_absent(view, ticket.hold)


def stranded(view: Snapshot) -> list[Ticket]:
    """The claimed tickets whose holder has left. Those of active agents are not even read."""
    known = filter(None, (presence.presence_of(view, name) for name in queries.holders(view)))
    active = (each.agent.name for each in known if each.status == "active")
    return [ticket for ticket in queries.claimed_by_others_than(view, active) if is_stranded(view, ticket)]
