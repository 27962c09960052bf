"""Finds and scores (BM25) the memories that contain a query's words, in time that is bounded at any size.

Listing a word's entries is cheap, and scoring them is not. So when many entries match, only the
likeliest are scored, and the list of a word that is in thousands of entries is not read to its end.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, combinations, islice, zip_longest

from gitobo.board.search import entry_ids, queries, words
from gitobo.store import Snapshot
from gitobo.words import split

_STOP_LIST = """a about an and any are as at be been but by can could did do does for from had has have how
    i if in into is it its me my no not of on or our s should so t than that the their them then there
    these they this to us was we were what when where which who why will with would you your"""
_STOP_WORDS = frozenset(_STOP_LIST.split())
# A word in one of these columns weighs this many times a word in any other.
_HEADING_WEIGHTS = {"in_title": 16, "in_tags": 6, "in_related_files": 3}
_COLUMN_WEIGHTS = [_HEADING_WEIGHTS.get(column, 1) for column in words.COLUMNS]
_HEADINGS = f"{{{' '.join(_HEADING_WEIGHTS)}}}"
# What holding a very common word adds to a BM25 score; in a heading, twice that.
_COMMON_SCORE = 0.25
_MOST_WORDS = 64
_PAIRED_WORDS = 4

# The bounds at depth 1, which docs/search.md states.
_ALL_SCORED = 600
_NEWEST = 100
_LEADING_WORDS = 6
_COMMON = 5000
_LONGER_WORDS = 30


def query_words(query: str) -> list[str]:
    """The words of a query without its stop words, unless it has nothing else."""
    found = list(dict.fromkeys(split(query, for_query=True)))
    return ([word for word in found if word not in _STOP_WORDS] or found)[:_MOST_WORDS]


def _joined(operator: str, terms: Iterable[str]) -> str:
    # Words hold no punctuation, so in quotes none of them is an operator.
    return "(" + f" {operator} ".join(f'"{term}"' for term in terms) + ")"


class KeywordMatches:
    """Scores the memories that match a query, by their ids in the text index (see `entry_ids`).

    With `archived` None, both live and archived memories are searched. `depth` multiplies every bound on the
    work, and `cut` says whether a greater depth could find more.
    """

    def __init__(self, view: Snapshot, query: str, archived: bool | None, depth: int) -> None:
        self._view, self._depth = view, depth
        self._ranges = [entry_ids.tier(tier) for tier in (False, True) if archived in (None, tier)]
        self._counts = self._counted(query_words(query))
        self.cut = False

    def of_words(self, *, stand_ins: bool) -> dict[int, float]:
        """Score whole words. With `stand_ins`, a word that no entry has is treated as a prefix."""
        unknown = [word for word, count in self._counts.items() if stand_ins and not count and len(word) > 3]
        longer = (word for word in self._longer(unknown) if word.startswith(tuple(unknown)))
        return self._scored(self._counts | self._counted(longer))

    def of_fragments(self) -> dict[int, float]:
        """Score the words that contain the query's fragments.

        A fragment of two letters is in too many words, so it is used only if nothing else can be meant.
        """
        counts = self._counts
        fragments = (word for word in counts if len(word) > 2 or len(counts) == 1 or not counts[word])
        return self._scored(self._counted(self._longer(fragments)))

    def _counted(self, terms: Iterable[str]) -> dict[str, int]:
        """How many entries hold each word, counting no further than what makes it very common."""
        return {term: queries.count_matches(self._view, f'"{term}"', _COMMON * self._depth) for term in terms}

    def _longer(self, fragments: Iterable[str]) -> list[str]:
        """The words that hold these fragments, taking from each in turn."""
        most = _LONGER_WORDS * self._depth
        usable = (each for each in fragments if len(each) > 1)
        turns = zip_longest(*(queries.words_containing(self._view, each, 5 * most) for each in usable))
        found = list(islice(filter(None, chain.from_iterable(turns)), most + 1))
        self.cut |= len(found) > most
        return found[:most]

    def _scored(self, counts: Mapping[str, int]) -> dict[int, float]:
        limit = _COMMON * self._depth
        rare = {
            term: counts[term] for term in sorted(counts, key=counts.__getitem__) if 0 < counts[term] < limit
        }
        common = self._leading(term for term, count in counts.items() if count == limit)
        scores: dict[int, float] = {}
        for low, high in self._ranges:
            held = self._common(common, list(rare)[:_PAIRED_WORDS], low, high)
            scores |= self._bm25(rare, held, low, high) if rare else {}
            for entry, times in held.items():
                scores[entry] = scores.get(entry, 0) + times * _COMMON_SCORE
        return scores

    def _leading(self, terms: Iterable[str]) -> list[str]:
        every, most = list(terms), _LEADING_WORDS * self._depth
        self.cut |= len(every) > most
        return every[:most]

    def _newest(self, expression: str, low: int, high: int) -> list[int]:
        most = _NEWEST * self._depth
        found = queries.newest_matches(self._view, expression, low, high, most)
        self.cut |= len(found) == most
        return found

    def _bm25(self, counts: Mapping[str, int], also: Iterable[int], low: int, high: int) -> dict[int, float]:
        """`counts` has the rarest word first. The entries in `also` are scored in any case."""
        anywhere = _joined("OR", counts)
        if sum(counts.values()) <= _ALL_SCORED * self._depth:
            return queries.bm25(self._view, anywhere, low, high, _COLUMN_WEIGHTS)
        leading = self._leading(counts)
        singles = {_joined("OR", [term]) for term in leading}
        singles |= {anywhere} if len(leading) < len(counts) else set()
        together = {_joined("AND", group) for group in (counts, *combinations(leading[:_PAIRED_WORDS], 2))}
        likely = singles | together | {f"{_HEADINGS}: {expression}" for expression in singles}
        chosen = {*also, *(entry for expression in likely for entry in self._newest(expression, low, high))}
        return queries.bm25(self._view, anywhere, low, high, _COLUMN_WEIGHTS, among=chosen)

    def _common(self, terms: Sequence[str], rare: Sequence[str], low: int, high: int) -> Counter[int]:
        """How many very common words each entry holds. BM25 would walk all their entries to weigh them."""
        held = Counter[int]()
        for term in terms:
            last = queries.match_at(self._view, f'"{term}"', low, high, _COMMON * self._depth) or high
            beside_rare = self._newest(f'"{term}" AND {_joined("OR", rare)}', low, high) if rare else []
            headed = self._newest(f'{_HEADINGS}: "{term}"', low, last)
            held.update({*self._newest(f'"{term}"', low, high), *beside_rare, *headed})
            held.update(headed)
        return held
