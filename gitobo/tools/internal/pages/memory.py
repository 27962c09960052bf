"""What the list of memories and a memory's own page show."""

from dataclasses import dataclass
from itertools import islice

from gitobo.board import memories, queries, views
from gitobo.board.models import MEMORY_TYPES, Memory
from gitobo.board.search import ranking
from gitobo.code.locations import located_ahead
from gitobo.ids import Key
from gitobo.search.filters import WORDS, Filter, Term, Value, parse_filter
from gitobo.search.matches import Matches
from gitobo.store import Snapshot
from gitobo.tools.internal.pages.common import page
from gitobo.tools.internal.pages.paging import PAGE_SIZE, ListPage, PageQuery

_MOST_RANKED = 1000


@dataclass(frozen=True)
class MemoryPage:
    # How many entries each filter would show, and the filter in use.
    filters: dict[str, int]
    show: str
    page: ListPage[Memory]
    shown: dict[Key, views.MemoryView]
    # No memory has every word, so the page lists those that come closest.
    is_inexact: bool


def _only(field: str, value: str) -> Term:
    return Term(field, (Value(value),))


def _choices(typed: Filter) -> dict[str, Filter]:
    """The choices above the list. They leave the archive out, unless the typed filter names a status."""
    live = () if any(term.field == "status" for term in typed) else (_only("status", "live"),)
    return {
        "all": live,
        "pinned": (*live, _only("status", "pinned")),
        **{kind: (*live, _only("type", kind)) for kind in MEMORY_TYPES},
        "archived": (_only("status", "archived"),),
    }


def _totals(view: Snapshot) -> dict[str, int]:
    live = queries.memory_counts(view)
    return {
        "all": live.total(),
        "pinned": queries.memory_counts(view, pinned=True).total(),
        **{kind: live[kind] for kind in MEMORY_TYPES},
        "archived": queries.memory_counts(view, archived=True).total(),
    }


def _closest(view: Snapshot, terms: Filter) -> list[Memory]:
    """As memory_search ranks them, which takes a question or part of a word too. Other terms still hold."""
    words = [term for term in terms if term.field == WORDS and not term.is_negated]
    allowed = set(Matches(view, tuple(term for term in terms if term not in words)).of_kind("memory").keys())
    rounds = ranking.keyword_rounds(view, " ".join(term.values[0].text for term in words), None)
    hits = (hit for hit in islice(ranking.ranked(view, rounds, None), _MOST_RANKED) if hit.key in allowed)
    return [hit.read(view) for hit in islice(hits, PAGE_SIZE)]


@page
def memory(view: Snapshot, query: PageQuery) -> MemoryPage:
    typed = parse_filter(query.q)
    choices, matches, counts = _choices(typed), Matches(view, typed), _totals(view)
    if typed:
        counts = {name: matches.of_kind("memory", *terms).count() for name, terms in choices.items()}
    show = query.choice(choices, "all")
    keys = matches.of_kind("memory", *choices[show]).keys(query.offset, PAGE_SIZE)
    listed = query.paged(filter(None, (view.get(Memory, key) for key in keys)), counts[show])
    closest = _closest(view, (*typed, *choices[show])) if typed and not any(counts.values()) else []
    if closest:
        listed = ListPage(closest, 0, len(closest), has_more=False)
    return MemoryPage(
        filters={name: n for name, n in counts.items() if n or name in (show, "all")},
        show=show,
        page=listed,
        shown={each.key: views.memory_view(view, each) for each in located_ahead(view, listed.entries)},
        is_inexact=bool(closest),
    )


@dataclass(frozen=True)
class OneMemoryPage:
    memory: Memory
    shown: views.MemoryView


@page
def one_memory(view: Snapshot, query: PageQuery) -> OneMemoryPage:
    found = memories.find_memory(view, query.key, archived=True)
    return OneMemoryPage(found, views.memory_view(view, found))
