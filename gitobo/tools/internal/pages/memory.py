"""What the list of memories and a memory's own page show."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from gitobo.board import memories, queries, views
from gitobo.board.models import MEMORY_TYPES, Memory
from gitobo.board.search import ranking
from gitobo.code.locations import located_ahead
from gitobo.ids import Key
from gitobo.store import Snapshot
from gitobo.tools.internal.pages.common import page
from gitobo.tools.internal.pages.paging import Page, Query


@dataclass(frozen=True)
class MemoryPage:
    # How many entries each filter would show, and the filter in use.
    filters: dict[str, int]
    show: str
    page: Page[Memory]
    shown: dict[Key, views.MemoryView]


def _search(view: Snapshot, query: Query, archived: bool) -> Iterator[Memory]:
    hits = ranking.ranked(view, ranking.keyword_rounds(view, query.q, archived), archived)
    return (hit.read(view) for hit in islice(hits, query.offset, None))


@page
def memory(view: Snapshot, query: Query) -> MemoryPage:
    """A search is of all live entries or of the archive, as the tools' is. Other filters are for lists."""
    live = queries.memory_counts(view)
    counts: dict[str, int] = {
        "all": live.total(),
        "pinned": queries.memory_counts(view, pinned=True).total(),
        **{str(kind): live[kind] for kind in MEMORY_TYPES},
        "archived": queries.memory_counts(view, archived=True).total(),
    }
    show = query.choice(counts, "all")
    if query.q:
        show = "archived" if show == "archived" else "all"
        entries = query.paged(_search(view, query, show == "archived"))
        counts = {name: counts[name] for name in ("all", "archived")}
    elif show == "archived":
        entries = query.paged(queries.archived_memories(view, query.offset), counts[show])
    else:
        kind = show if show in MEMORY_TYPES else None
        rest = queries.live_memories(view, kind=kind, pinned=show == "pinned", offset=query.offset)
        entries = query.paged(rest, counts[show])
    shown = {each.key: views.memory_view(view, each) for each in located_ahead(view, entries.entries)}
    return MemoryPage(
        {name: n for name, n in counts.items() if n or name in (show, "all")}, show, entries, shown
    )


@dataclass(frozen=True)
class OneMemoryPage:
    memory: Memory
    shown: views.MemoryView


@page
def one_memory(view: Snapshot, query: Query) -> OneMemoryPage:
    found = memories.find_memory(view, query.key, archived=True)
    return OneMemoryPage(found, views.memory_view(view, found))
