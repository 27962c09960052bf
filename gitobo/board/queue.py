"""Finding tickets: by id, in lists, and the ones that are ready to be claimed."""

import json
from collections.abc import Callable, Iterator, Sequence

from gitobo.board import presence
from gitobo.board.ticket import LIST_ORDER, Ticket, settled_before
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


def _graph(view: Snapshot) -> dict[Key, list[Key]]:
    sql = """SELECT key, needs FROM tickets INDEXED BY tickets_with_needs
        WHERE finished = 0 AND needs IS NOT NULL"""
    return {key: json.loads(needs) for key, needs in view.query(sql)}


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
            self._cycles = cycle_members(_graph(self._view))
        return (
            [] if ticket.is_finished or ticket.key in (self._cycles or ()) else [f"TK-{key}" for key in needs]
        )


def resolve_needs(view: Snapshot, ticket_ids: Sequence[str]) -> list[Key]:
    """The keys for a ticket's `depends_on`."""
    return list(dict.fromkeys(find_ticket(view, ticket_id).key for ticket_id in ticket_ids))


def refuse_cycle(view: Snapshot, ticket: Ticket) -> None:
    if cycle := cycle_through(_graph(view) | {ticket.key: ticket.depends_on}, ticket.key):
        steps = " -> ".join(f"TK-{each}" for each in cycle[:12])
        raise Refused(f"depends_on would form a cycle: {steps}.", "Remove one of these dependencies.")


def dependents(view: Snapshot, key: Key) -> list[Key]:
    return [each for (each,) in view.query("SELECT key FROM ticket_needs WHERE need = ?", key)]


def ready_for(view: Snapshot, name: str) -> Iterator[Ticket]:
    """What this name can start on: its own rejected tickets, then by priority, assignment and age."""
    waits = Waits(view)
    clause = """WHERE status = 'open' AND (assignee IS NULL OR assignee = ?1)
        ORDER BY submitter IS NOT ?1, rank, assignee IS NULL, created, key"""
    return (ticket for ticket in view.select(Ticket, clause, name) if not waits.of(ticket))


def where(view: Snapshot, condition: str, *values: object, offset: int = 0) -> tuple[int, Iterator[Ticket]]:
    """How many tickets meet an SQL condition, and those from `offset` on: critical first, then newest."""
    count = view.scalar(f"SELECT count(*) FROM tickets WHERE {condition}", *values)
    clause = f"WHERE {condition} ORDER BY {LIST_ORDER} LIMIT -1 OFFSET {offset:d}"
    return count, view.select(Ticket, clause, *values) if count else iter(())


def listing(
    view: Snapshot,
    status: str | None = None,
    person: str | None = None,
    finished: bool = False,
    offset: int = 0,
) -> tuple[int, Iterator[Ticket]]:
    """`person` is any part of the assignee's or holder's name, in any case."""
    condition, values = "1" if finished else "finished = 0", []
    if status in ("claimed", "in_progress"):
        condition, values = (
            f"status = 'claimed' AND claimed {'>' if status == 'claimed' else '<='} ?",
            [settled_before()],
        )
    elif status:
        condition, values = "status = ?", [status]
    if person:
        # SQLite folds only ASCII, so the names are compared here.
        rows = view.query(f"SELECT DISTINCT assignee, holder FROM tickets WHERE {condition}", *values)
        names = json.dumps(
            [name for row in rows for name in row if name and person.casefold() in name.casefold()]
        )
        among = "IN (SELECT value FROM json_each(?))"
        condition, values = f"{condition} AND (assignee {among} OR holder {among})", [*values, names, names]
    return where(view, condition, *values, offset=offset)


def counts(view: Snapshot) -> dict[str, int]:
    found = dict(view.query("SELECT status, count(*) FROM tickets GROUP BY status"))
    if started := listing(view, "in_progress")[0]:
        found |= {"claimed": found["claimed"] - started, "in_progress": started}
    return {status: number for status, number in found.items() if number}


def is_stranded(view: Snapshot, ticket: Ticket) -> bool:
    """Claimed by someone who has left."""
    return ticket.status == "claimed" and presence.is_absent(view, ticket.hold)


def stranded(view: Snapshot) -> list[Ticket]:
    holders = [name for (name,) in view.query("SELECT DISTINCT holder FROM tickets WHERE status = 'claimed'")]
    here = [
        name
        for name in holders
        if name and (known := presence.presence_of(view, name)) and known.status == "active"
    ]
    others = "status = 'claimed' AND (holder IS NULL OR holder NOT IN (SELECT value FROM json_each(?)))"
    return [ticket for ticket in where(view, others, json.dumps(here))[1] if is_stranded(view, ticket)]
