"""Which entries hold a query's words, and their BM25 scores, at a cost that does not follow the board's size.

Walking a word's list of entries is cheap, and scoring an entry is not. So when many entries match, only
the likeliest are scored, and a word that thousands hold is not even walked to its end.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, combinations, islice, zip_longest

from gitobo.board.search import entry_ids, words
from gitobo.store import Snapshot

_STOP_LIST = """a about an and any are as at be been but by can could did do does for from had has have how
    i if in into is it its me my no not of on or our s should so t than that the their them then there
    these they this to us was we were what when where which who why will with would you your"""
_STOP_WORDS = frozenset(_STOP_LIST.split())
# A word in one of these columns weighs this many times a word in any other.
_HEADING_WEIGHTS = {"in_title": 16, "in_tags": 6, "in_related_files": 3}
_COLUMN_WEIGHTS = ", ".join(str(_HEADING_WEIGHTS.get(column, 1)) for column in words.COLUMNS)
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

_MATCHING = "FROM memory_text WHERE memory_text MATCH ?1"
_IN_RANGE = f"{_MATCHING} AND rowid BETWEEN ?2 AND ?3"


def query_words(query: str) -> list[str]:
    """A query of nothing but stop words keeps them."""
    found = list(dict.fromkeys(words.split(query, for_query=True)))
    return ([word for word in found if word not in _STOP_WORDS] or found)[:_MOST_WORDS]


def _joined(operator: str, terms: Iterable[str]) -> str:
    # Words hold no punctuation, so in quotes none of them is an operator.
    return "(" + f" {operator} ".join(f'"{term}"' for term in terms) + ")"


class Matches:
    """Scores by id (see `search_ids`). `archived` None is both tiers.

    `depth` multiplies every bound, and `cut` says whether a greater depth could find more.
    """

    def __init__(self, view: Snapshot, query: str, archived: bool | None, depth: int) -> None:
        self._view, self._depth = view, depth
        self._ranges = [entry_ids.tier(tier) for tier in (False, True) if archived in (None, tier)]
        self._counts = self._counted(query_words(query))
        self.cut = False

    def of_words(self, *, stand_ins: bool) -> dict[int, float]:
        """With `stand_ins`, a word that no entry holds is taken for the start of longer ones."""
        unknown = [word for word, count in self._counts.items() if stand_ins and not count and len(word) > 3]
        longer = (word for word in self._longer(unknown) if word.startswith(tuple(unknown)))
        return self._scored(self._counts | self._counted(longer))

    def of_fragments(self) -> dict[int, float]:
        """Two letters are in too many words, unless nothing else can be meant."""
        counts = self._counts
        fragments = (word for word in counts if len(word) > 2 or len(counts) == 1 or not counts[word])
        return self._scored(self._counted(self._longer(fragments)))

    def _counted(self, terms: Iterable[str]) -> dict[str, int]:
        """How many entries hold each word, counting no further than what makes it very common."""
        sql = f"SELECT count(*) FROM (SELECT 1 {_MATCHING} LIMIT ?2)"
        return {term: self._view.scalar(sql, f'"{term}"', _COMMON * self._depth) for term in terms}

    def _longer(self, fragments: Iterable[str]) -> list[str]:
        """The words that hold these fragments, taking from each in turn."""
        most = _LONGER_WORDS * self._depth
        turns = zip_longest(*(self._holding(each, 5 * most) for each in fragments if len(each) > 1))
        found = list(islice(filter(None, chain.from_iterable(turns)), most + 1))
        self.cut |= len(found) > most
        return found[:most]

    def _holding(self, fragment: str, most: int) -> list[str]:
        """Words that begin with the fragment come first, and short ones before long."""
        if len(fragment) > 2:
            rows = """SELECT rowid FROM fragments WHERE fragments MATCH '"' || ?1 || '"'"""
        else:
            rows = "SELECT DISTINCT doc FROM trigrams WHERE term >= ?1 AND term <= ?1 || char(0x10ffff)"
        sql = f"""SELECT word FROM vocabulary WHERE rowid IN ({rows} LIMIT ?2) AND word != ?1
            ORDER BY instr(word, ?1) > 1, length(word), word"""
        return [word for (word,) in self._view.query(sql, fragment, most)]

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
        sql = f"SELECT rowid {_IN_RANGE} ORDER BY rowid LIMIT ?4"
        found = [entry for (entry,) in self._view.query(sql, expression, low, high, most)]
        self.cut |= len(found) == most
        return found

    def _bm25(self, counts: Mapping[str, int], also: Iterable[int], low: int, high: int) -> dict[int, float]:
        """`counts` has the rarest word first. The entries in `also` are scored in any case."""
        anywhere = _joined("OR", counts)
        sql = f"SELECT rowid, -bm25(memory_text, {_COLUMN_WEIGHTS}) {_IN_RANGE}"
        if sum(counts.values()) <= _ALL_SCORED * self._depth:
            return dict(self._view.query(sql, anywhere, low, high))
        leading = self._leading(counts)
        singles = {_joined("OR", [term]) for term in leading}
        singles |= {anywhere} if len(leading) < len(counts) else set()
        together = {_joined("AND", group) for group in (counts, *combinations(leading[:_PAIRED_WORDS], 2))}
        likely = singles | together | {f"{_HEADINGS}: {expression}" for expression in singles}
        chosen = {*also, *(entry for expression in likely for entry in self._newest(expression, low, high))}
        # Without the plus, FTS5 would run the whole query anew for each id.
        sql += " AND +rowid IN (SELECT value FROM json_each(?4))"
        return dict(self._view.query(sql, anywhere, low, high, json.dumps(sorted(chosen))))

    def _common(self, terms: Sequence[str], rare: Sequence[str], low: int, high: int) -> Counter[int]:
        """How many very common words each entry holds. BM25 would walk all their entries to weigh them."""
        held = Counter[int]()
        sql = f"SELECT rowid {_IN_RANGE} ORDER BY rowid LIMIT 1 OFFSET ?4"
        for term in terms:
            last = self._view.scalar(sql, f'"{term}"', low, high, _COMMON * self._depth) or high
            beside_rare = self._newest(f'"{term}" AND {_joined("OR", rare)}', low, high) if rare else []
            headed = self._newest(f'{_HEADINGS}: "{term}"', low, last)
            held.update({*self._newest(f'"{term}"', low, high), *beside_rare, *headed})
            held.update(headed)
        return held
