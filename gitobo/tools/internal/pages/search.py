"""What the page that searches items, tickets and memories together shows."""

from dataclasses import dataclass
from typing import NamedTuple

from gitobo.ids import Key
from gitobo.search.filters import KINDS, parse_filter
from gitobo.search.matches import Matches
from gitobo.sessions.answers import Answer, answer_on, by_key
from gitobo.sessions.models import Item, Session
from gitobo.store import Snapshot
from gitobo.tools.internal.pages.common import page
from gitobo.tools.internal.pages.paging import PAGE_SIZE, ListPage, PageQuery
from gitobo.tools.search import Result, result_for


class FoundItem(NamedTuple):
    session: Session
    item: Item
    answer: Answer | None


@dataclass(frozen=True)
class SearchPage:
    # How many records of each kind match, and the kind that is shown.
    filters: dict[str, int]
    show: str
    page: ListPage[Result]
    items: dict[Key, FoundItem]


@page
def search(view: Snapshot, query: PageQuery) -> SearchPage:
    show, matches = query.choice(("all", *KINDS), "all"), Matches(view, parse_filter(query.q))
    by_kind: dict[str, int] = {kind: matches.of_kind(kind).count() for kind in KINDS}
    counts = {"all": sum(by_kind.values()), **by_kind}
    found = matches.page(query.offset, PAGE_SIZE, [kind for kind in KINDS if show in (kind, "all")])
    results = filter(None, (result_for(view, kind, key) for kind, key in found.keys))
    listed = query.paged(results, counts[show])
    records = (by_key(view, each["key"]) for each in listed.entries if each["kind"] == "item")
    items = {item.key: FoundItem(session, item, answer_on(item)) for session, item in records}
    return SearchPage(counts, show, listed, items)
