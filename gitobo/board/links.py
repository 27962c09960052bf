"""Finds the memories and tickets that are related to a ticket, an agent or a file."""

from collections.abc import Iterator
from itertools import chain, islice

from gitobo.board import memories, queries, queue
from gitobo.board.models import Memory
from gitobo.board.search import ranking
from gitobo.board.ticket import Ticket
from gitobo.store import Snapshot


def related(view: Snapshot, ticket: Ticket, archived: bool | None, most: int) -> Iterator[Memory]:
    """The memories that name a ticket, then those that share its files, its tags or its words."""
    terms = [
        f"ticket {ticket.id}",
        *(f"file {f}" for f in ticket.related_files),
        *(f"tag {t}" for t in ticket.tags),
    ]
    naming, *sharing = (memories.with_term(view, term, archived) for term in terms)

    def matching(query: str) -> Iterator[Memory]:
        yield from ranking.search(view, query, most, archived)

    seen = set()
    for memory in chain(naming, matching(ticket.key), *sharing, matching(ticket.title)):
        if memory.key not in seen:
            seen.add(memory.key)
            yield memory


def linked(
    view: Snapshot, ticket_id: str | None, agent: str | None, file: str | None, archive: bool, most: int
) -> tuple[list[Ticket], list[Memory]]:
    """Up to `most` tickets and memories that pass every filter. `file` is any part of a path."""
    archived = None if archive else False
    if ticket_id:
        ticket = queue.find_ticket(view, ticket_id)
        near = (
            memory
            for memory in related(view, ticket, archived, most)
            if agent in (None, memory.agent)
            and (not file or any(file in path for path in memory.related_files))
        )
        return [ticket], list(islice(near, most))
    tickets = queries.tickets_by_person_and_file(view, agent, file)
    found = queries.memories_by_author_and_file(view, agent, file, archived)
    return list(islice(tickets, most)), list(islice(found, most))
