"""Finds the memories and tickets that are related to a ticket, an agent or a file."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from gitobo.board import memories, queries, queue
from gitobo.board.models import Memory
from gitobo.board.search import ranking
from gitobo.board.ticket import Ticket
from gitobo.code.anchor import Reference
from gitobo.code.anchoring import A
from gitobo.code.lookup import Located, records_at
from gitobo.code.paths import Target, resolve
from gitobo.code.texts import Texts
from gitobo.store import Snapshot

# A record on a whole file ranks with one that is this many lines away.
_WHOLE_FILE = 20


def at_code(view: Snapshot, model: type[A], targets: Sequence[Target]) -> Iterator[A]:
    """The records whose code is now there: stale ones last, and otherwise the nearest to the first target."""
    line = targets[0].line if targets else 0

    def distance(found: Located) -> tuple[bool, bool, float]:
        at = found.location
        lines = max(at.line - line, line - max(at.line, at.end_line), 0) if line and at.line else _WHOLE_FILE
        return at.is_stale, at.anchor.is_area, lines

    nearest = sorted(records_at(view, targets), key=distance)
    yield from {record.key: record for record, _ in nearest if isinstance(record, model)}.values()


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
    """Up to `most` tickets and memories that pass every filter. `file` is a file, or any part of a path."""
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
    target = resolve(Texts.of(view).files, Reference(file), view.caller.folder) if file else None
    if target:  # those on a folder or a glob that covers it, and those whose code has moved there
        there = at_code(view, Ticket, [target])
        tickets = chain(tickets, (each for each in there if agent in (None, each.created_by, each.holder)))
        about = (each for each in at_code(view, Memory, [target]) if agent in (None, each.agent))
        found = chain(found, (each for each in about if archived in (None, each.archived)))
    return _first(tickets, most), _first(found, most)


def _first(records: Iterator[A], most: int) -> list[A]:
    first: dict[str, A] = {}
    while len(first) < most and (record := next(records, None)):
        first.setdefault(record.key, record)
    return list(first.values())
