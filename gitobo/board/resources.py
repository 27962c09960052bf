"""The summaries of the project, tickets and memory that MCP clients read as resources."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import TypedDict

from gitobo.board import queries, values
from gitobo.ids import Key
from gitobo.store import Snapshot
from gitobo.text import one_line

_TITLE_WIDTH = 120
_TICKETS, _MEMORIES = 50, 10


class ProjectSummary(TypedDict):
    description_preview: str
    tech_stack_preview: str


class TicketPreview(TypedDict):
    id: str
    title_preview: str
    status: str
    priority: str
    assigned_to: str | None
    claimed_by: str | None


class TicketsSummary(TypedDict):
    total: int
    open_total: int
    counts: dict[str, int]
    open_items: list[TicketPreview]
    truncated: bool


class MemoryPreview(TypedDict):
    id: Key
    title_preview: str
    memory_type: str


class MemorySummary(TypedDict):
    total: int
    by_type: dict[str, int]
    pinned: int
    latest: list[MemoryPreview]
    truncated: bool


def _project(view: Snapshot) -> ProjectSummary:
    """The project's description and stack."""
    description, stack = values.project(view)
    return {"description_preview": (description or "")[:500], "tech_stack_preview": stack[:200]}


def _tickets(view: Snapshot) -> TicketsSummary:
    """Ticket counts, and the unfinished tickets."""
    counts, (unfinished, found) = queries.ticket_counts(view), queries.tickets(view)
    rows: list[TicketPreview] = [
        {
            "id": each.id,
            "title_preview": one_line(each.title, _TITLE_WIDTH),
            "status": each.shown_status,
            "priority": each.priority,
            "assigned_to": each.assigned_to,
            "claimed_by": each.holder,
        }
        for each in islice(found, _TICKETS)
    ]
    return {
        "total": sum(counts.values()),
        "open_total": unfinished,
        "counts": counts,
        "open_items": rows,
        "truncated": unfinished > len(rows),
    }


def _memory(view: Snapshot) -> MemorySummary:
    """Memory counts, and the latest titles."""
    counts = queries.memory_counts(view)
    rows: list[MemoryPreview] = [
        {"id": each.key, "title_preview": one_line(each.shown_title, _TITLE_WIDTH), "memory_type": each.type}
        for each in islice(queries.live_memories(view), _MEMORIES)
    ]
    return {
        "total": counts.total(),
        "by_type": dict(counts),
        "pinned": queries.memory_counts(view, pinned=True).total(),
        "latest": rows,
        "truncated": counts.total() > len(rows),
    }


SUMMARIES: dict[str, Callable[[Snapshot], Mapping[str, object]]] = {
    "onboard://project": _project,
    "onboard://tickets": _tickets,
    "onboard://memory/summary": _memory,
}


def summary(view: Snapshot, uri: str) -> Mapping[str, object]:
    in_use = values.project(view)[0] is not None or queries.has_records(view)
    return {"initialized": in_use, **SUMMARIES[uri](view)}
