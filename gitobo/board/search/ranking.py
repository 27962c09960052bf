"""The order of search results: the match's score, weighed by pin, priority, type, age and staleness."""

import heapq
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from gitobo.board.models import Memory
from gitobo.board.search import entry_ids, queries
from gitobo.board.search.matching import KeywordMatches
from gitobo.code import locations
from gitobo.ids import Key
from gitobo.store import Snapshot

_DEEPER = 8
# For a memory whose code has changed or gone.
_STALE_WEIGHT = 0.5


def _best_first(scores: Mapping[int, float], now: int, is_stale: Callable[[int], bool]) -> Iterator[int]:
    """The entries ordered by score times weight, and then by id.

    An entry's weight is computed only once the entry could be the next in that order.
    """
    weighed: list[tuple[float, int, bool]] = []

    def above(bound: float) -> Iterator[int]:
        # Staleness takes a look at the code, so it is judged last, and only of an entry that would be next.
        while weighed and -weighed[0][0] > bound:
            negated, entry, is_judged = heapq.heappop(weighed)
            if not is_judged and is_stale(entry):
                heapq.heappush(weighed, (negated * _STALE_WEIGHT, entry, True))
            else:
                yield entry

    for entry in sorted(scores, key=scores.__getitem__, reverse=True):
        yield from above(scores[entry] * entry_ids.HEAVIEST)
        heapq.heappush(weighed, (-scores[entry] * entry_ids.weight(entry, now), entry, False))
    yield from above(-math.inf)


class Hit(NamedTuple):
    key: Key
    blob: str

    def read(self, view: Snapshot) -> Memory:
        return view.version(Memory, self.key, self.blob)


def ranked(view: Snapshot, rounds: Iterable[Mapping[int, float]], archived: bool | None) -> Iterator[Hit]:
    """The hits of each round in turn, each memory once.

    A correction comes ahead of the memory that it retracts, even if the correction did not match.
    """
    now = int(time.time())
    seen = set[Hit]()

    def is_stale(entry: int) -> bool:
        row = queries.row_of_entry(view, entry)
        return row is not None and locations.is_stale(view, Hit(row.key, row.blob).read(view))

    for scores in rounds:
        for entry in _best_first(scores, now, is_stale):
            chain: dict[Hit, bool] = {}
            row = queries.row_of_entry(view, entry)
            while row and (hit := Hit(row.key, row.blob)) not in chain:
                chain[hit] = archived in (None, row.archived) and hit not in seen
                row = queries.row_of_key(view, row.retracted_by) if row.retracted_by else None
            yield from filter(chain.get, reversed(chain))
            seen.update(chain)


def keyword_rounds(
    view: Snapshot, query: str, archived: bool | None, *, fragments: bool = True
) -> Iterator[dict[int, float]]:
    """Rounds of matches: whole words, then fragments, then both again with wider bounds, and so on.

    No round depends on the page that was asked for, so pages never overlap.
    """
    depth, cut = 1, True
    while cut:
        matches = KeywordMatches(view, query, archived, depth)
        yield matches.of_words(stand_ins=fragments)
        if fragments:
            yield matches.of_fragments()
        depth, cut = depth * _DEEPER, matches.cut


def search(view: Snapshot, query: str, most: int, archived: bool | None = False) -> list[Memory]:
    hits = islice(ranked(view, keyword_rounds(view, query, archived), archived), most)
    return [hit.read(view) for hit in hits]
