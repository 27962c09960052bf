"""Queries of the index for lists of tickets and memories."""

from collections.abc import Iterator

from gitobo.board import queue
from gitobo.board.ticket import Ticket
from gitobo.store import Snapshot


def tickets_of(view: Snapshot, name: str) -> Iterator[Ticket]:
    """The unfinished tickets that this name holds or is assigned."""
    return queue.where(view, "finished = 0 AND ? IN (assignee, holder)", name)[1]
