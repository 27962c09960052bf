"""Queries of the index for lists of tickets and memories."""

from collections import defaultdict
from collections.abc import Iterator

from gitobo.board import queue
from gitobo.board.models import NEWEST, Memory
from gitobo.board.ticket import LIST_ORDER, Ticket
from gitobo.ids import Key
from gitobo.store import Snapshot

# The columns of the board, each with the condition on its tickets.
COLUMNS = {
    "open": "status = 'open'",
    "in_progress": "status = 'claimed'",
    "to_review": "status = 'submitted'",
    "finished": "finished = 1",
}


def in_column(view: Snapshot, name: str, offset: int = 0) -> tuple[int, Iterator[Ticket]]:
    """How many tickets a column has, and those from `offset` on."""
    total, found = queue.where(view, COLUMNS[name], offset=offset)
    if name == "finished":  # priority no longer matters
        found = view.select(Ticket, "WHERE finished = 1 ORDER BY created DESC, key LIMIT -1 OFFSET ?", offset)
    return total, found


def tickets_of(view: Snapshot, name: str) -> Iterator[Ticket]:
    """The unfinished tickets that this name holds or is assigned."""
    return queue.where(view, "finished = 0 AND ? IN (assignee, holder)", name)[1]


def ticket_for(view: Snapshot, item_key: Key) -> Ticket | None:
    """The unfinished ticket that was made from an item."""
    return next(queue.where(view, "from_item = ? AND finished = 0", item_key)[1], None)


def keys_by_holder(view: Snapshot) -> dict[str, list[Key]]:
    """The keys of the unfinished tickets, in the order of a list."""
    keys = defaultdict(list)
    for holder, key in view.query(
        f"SELECT holder, key FROM tickets WHERE finished = 0 ORDER BY {LIST_ORDER}"
    ):
        keys[holder].append(key)
    return keys


def archived_memories(view: Snapshot, offset: int) -> Iterator[Memory]:
    """Newest first."""
    return view.select(Memory, f"WHERE archived = 1 ORDER BY {NEWEST} LIMIT -1 OFFSET ?", offset)
