"""Creates a plan: several tickets at once, which may depend on each other."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gitobo.board import moves
from gitobo.board.rights import Member
from gitobo.board.ticket import Ticket
from gitobo.errors import InvalidInput, NotFound
from gitobo.graph import cycle_members, cycle_through
from gitobo.ids import Key
from gitobo.store import Transaction
from gitobo.text import quoted

MOST_TICKETS = 1000


class PlannedTicket(NamedTuple):
    """Other tickets of the same plan give `name` in their `depends_on`. It is not stored."""

    name: str
    fields: Mapping[str, Any]


def _check(plan: Sequence[PlannedTicket]) -> None:
    graph: dict[str, list[str]] = {}
    for name, fields in plan:
        if name in graph:
            raise InvalidInput(
                f"Two tickets of the plan have the id {quoted(name)}.",
                "Give each its own id. One without an id goes by its place in the list, from 1.",
            )
        graph[name] = fields.get("depends_on", [])
    if members := cycle_members(graph):
        cycle = cycle_through(graph, next(name for name in graph if name in members))
        raise InvalidInput(
            f"depends_on would form a cycle: {' -> '.join(map(quoted, cycle[:12]))}.",
            "Remove one of these dependencies.",
        )


def create(tx: Transaction, me: Member, plan: Sequence[PlannedTicket]) -> list[Ticket]:
    """In the order of the plan. A ticket may depend on a later one, and on tickets that exist already."""
    _check(plan)
    keys: dict[str, Key] = {each.name: tx.new_key() for each in plan}
    created = []
    for name, fields in plan:
        try:
            created.append(moves.create(tx, me, fields, keys[name], keys))
        except NotFound as error:
            raise NotFound(
                f"Ticket {quoted(name)} of the plan: {error.message}",
                "In depends_on, give the id of a ticket in this plan, or of one that exists.",
            ) from error
    return created
