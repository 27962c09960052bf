"""What the pages of tickets, agents and memory show."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from gitobo.board import markdown, memories, presence, queue, search, views
from gitobo.board.models import MEMORY_TYPES, NEWEST, Memory
from gitobo.board.ticket import LIST_ORDER, Ticket
from gitobo.sessions.models import Item
from gitobo.store import Snapshot
from gitobo.web.paging import Query, Values
from gitobo.web.verdicts import needs_signature, review_command

_COLUMNS = {
    "open": "status = 'open'",
    "in_progress": "status = 'claimed'",
    "to_review": "status = 'submitted'",
    "finished": "finished = 1",
}
_CARDS = 10
_HELD = 3


def _column(view: Snapshot, name: str, offset: int) -> tuple[int, Iterator[Values]]:
    total, found = queue.where(view, _COLUMNS[name], offset=offset)
    if name == "finished":  # priority no longer matters
        found = view.select(Ticket, "WHERE finished = 1 ORDER BY created DESC, key LIMIT -1 OFFSET ?", offset)
    waits = queue.Waits(view)
    return total, (views.ticket_row(view, ticket, waits, brief=True) for ticket in found)


def tickets(view: Snapshot, query: Query) -> Values:
    """The whole board, with the top of each column, or one column page by page."""
    if show := query.choice(_COLUMNS):
        total, rest = _column(view, show, query.offset)
        return {"show": show, "page": query.paged(rest, total)}
    columns = {name: _column(view, name, 0) for name in _COLUMNS}
    return {
        "show": show,
        "columns": [(name, total, list(islice(rest, _CARDS))) for name, (total, rest) in columns.items()],
    }


def ticket(view: Snapshot, query: Query) -> Values:
    found = queue.find_ticket(view, query.key)
    review, work = found.latest_review, found.latest_submission
    # An agent's approval has closed it, and the team's policy still wants a person's.
    to_second = found.status == "closed" and review is not None and not view.policy.accepts(review.channel)
    return {
        "ticket": found,
        "shown": views.ticket_view(view, found),
        "item": view.get(Item, found.from_item),
        "code_lines": markdown.code_lines,
        "reviewable": found.status == "submitted" or to_second,
        "digest": found.digest(work),
        "is_own": found.holder == view.user,
        "command": needs_signature(view) and review_command(found),
    }


def agents(view: Snapshot, query: Query) -> Values:
    everyone = sorted(presence.everyone(view), key=lambda each: each.status != "active")
    held = defaultdict[str, list[str]](list)
    for holder, key in view.query(
        f"SELECT holder, key FROM tickets WHERE finished = 0 ORDER BY {LIST_ORDER}"
    ):
        held[holder].append(key)

    def row(each: presence.Presence) -> Values:
        keys = held[each.agent.name]
        return {"presence": each, "held": [view.get(Ticket, key) for key in keys[:_HELD]], "total": len(keys)}

    return {"page": query.paged(map(row, everyone[query.offset :]), len(everyone))}


def _found(view: Snapshot, query: Query, archived: bool) -> Iterator[Memory]:
    hits = search.ranked(view, search.keyword_rounds(view, query.q, archived), archived)
    return (hit.read(view) for hit in islice(hits, query.offset, None))


def memory(view: Snapshot, query: Query) -> Values:
    """A search is of all live entries or of the archive, as the tools' is. Other filters are for lists."""
    live = memories.counts(view)
    counts: dict[str, int] = {
        "all": live.total(),
        "pinned": memories.counts(view, pinned=True).total(),
        **{str(kind): live[kind] for kind in MEMORY_TYPES},
        "archived": memories.counts(view, archived=True).total(),
    }
    show = query.choice(counts, "all")
    if query.q:
        show = "archived" if show == "archived" else "all"
        page = query.paged(_found(view, query, show == "archived"))
        counts = {name: counts[name] for name in ("all", "archived")}
    elif show == "archived":
        clause = f"WHERE archived = 1 ORDER BY {NEWEST} LIMIT -1 OFFSET ?"
        page = query.paged(view.select(Memory, clause, query.offset), counts[show])
    else:
        kind = show if show in MEMORY_TYPES else None
        rest = memories.read(view, kind=kind, pinned=show == "pinned", offset=query.offset)
        page = query.paged(rest, counts[show])
    filters = {name: n for name, n in counts.items() if n or name in (show, "all")}
    return {"show": show, "filters": filters, "page": page}
