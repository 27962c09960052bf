"""The order of search results: the match's score, weighed by pin, priority, type and age."""

import heapq
import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from gitobo.board.models import Memory
from gitobo.board.search import entry_ids, queries
from gitobo.board.search.matching import Matches
from gitobo.ids import Key
from gitobo.store import Snapshot

_DEEPER = 8


def _best_first(scores: Mapping[int, float], now: int) -> Iterator[int]:
    """By score times weight, then by id. An entry is weighed only when a weight could make it the next."""
    weighed: list[tuple[float, int]] = []
    for entry in sorted(scores, key=scores.__getitem__, reverse=True):
        while weighed and -weighed[0][0] > scores[entry] * entry_ids.HEAVIEST:
            yield heapq.heappop(weighed)[1]
        heapq.heappush(weighed, (-scores[entry] * entry_ids.weight(entry, now), entry))
    yield from (entry for _, entry in sorted(weighed))


class Hit(NamedTuple):
    key: Key
    blob: str

    def read(self, view: Snapshot) -> Memory:
        return view.version(Memory, self.key, self.blob)


def ranked(view: Snapshot, rounds: Iterable[Mapping[int, float]], archived: bool | None) -> Iterator[Hit]:
    """Each once, round after round. A correction stands ahead of what it retracts, matched or not."""
    now = int(time.time())
    seen = set[Hit]()
    for scores in rounds:
        for entry in _best_first(scores, now):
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
    """Whole words, then fragments, then both again within wider bounds, for as long as the caller reads on.

    No round depends on the page that was asked for, so pages never overlap.
    """
    depth, cut = 1, True
    while cut:
        matches = Matches(view, query, archived, depth)
        yield matches.of_words(stand_ins=fragments)
        if fragments:
            yield matches.of_fragments()
        depth, cut = depth * _DEEPER, matches.cut


def search(view: Snapshot, query: str, most: int, archived: bool | None = False) -> list[Memory]:
    hits = islice(ranked(view, keyword_rounds(view, query, archived), archived), most)
    return [hit.read(view) for hit in hits]
