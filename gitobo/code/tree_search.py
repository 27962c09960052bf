"""Which files hold some hashes. Code that has left its file is looked for only in those.

The answer for the committed files is cached with their tree, and brought up to date by reading only the
files that have changed since. Uncommitted files are read every time.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from itertools import islice
from typing import NamedTuple

from gitobo.code import queries
from gitobo.code.cache_file import with_cache
from gitobo.code.text import Text
from gitobo.code.texts import Texts
from gitobo.ids import CommitId
from gitobo.store import derive_key

# More than this is a folder of dependencies that nobody has told git to ignore.
_MOST_UNCOMMITTED = 2000


class Search(NamedTuple):
    """For files with `needed` of these terms, which are hashes of lines, or else the clues of one `line`.

    A file that is as it was in the commit `since` is passed over, since nothing can have moved there.
    """

    terms: tuple[int, ...]
    needed: int
    since: CommitId | None
    line: int | None = None

    @property
    def id(self) -> str:
        return derive_key(repr(tuple(self)))


# How many of a search's terms each file has, by path.
Hits = dict[str, int]


class _Scanner:
    """Runs many searches over a text at once."""

    def __init__(self, searches: Iterable[Search]) -> None:
        self._by_term: dict[int, list[Search]] = defaultdict(list)
        self._lines: set[int] = set()
        for search in searches:
            for term in set(search.terms):
                self._by_term[term].append(search)
            self._lines.update(search.terms if search.line is None else [search.line])
        self._with_clues = {each.line for same in self._by_term.values() for each in same}

    def scan(self, text: Text | None) -> dict[Search, int]:
        if text is None:
            return {}
        terms = text.distinct & self._lines
        for line in terms & self._with_clues:
            terms.update(clue for index in text.indexes_of(line) for clue in text.clues_at(index))
        counts = Counter(search for term in terms for search in self._by_term.get(term, ()))
        return {search: count for search, count in counts.items() if count >= search.needed}


def search_tree(texts: Texts, searches: Collection[Search]) -> dict[Search, Hits]:
    if not searches:
        return {}
    hits, scanner = _in_commit(texts, searches), _Scanner(searches)
    uncommitted = texts.files.uncommitted
    found = {search: {p: n for p, n in hits[search].items() if p not in uncommitted} for search in searches}
    for path in islice(uncommitted, _MOST_UNCOMMITTED):
        for search, count in scanner.scan(texts.get(path)).items():
            found[search][path] = count
    return found


def _in_commit(texts: Texts, searches: Collection[Search]) -> dict[Search, Hits]:
    files = texts.files
    ids = {search: search.id for search in searches}
    cached = with_cache(files.repo, lambda db: queries.searches(db, list(ids.values())))
    # Each search starts from the tree at which it last ran, or else from that of its commit.
    starts = {each: cached.get(ids[each]) or (files.tree_of(each.since), {}) for each in searches}
    hits = {search: start[1] for search, start in starts.items()}
    behind = [search for search, (tree, _) in starts.items() if tree != files.tree]
    if not behind or files.tree is None:
        return hits

    @cache
    def changed(tree: str | None) -> dict[str, str | None]:
        return {change.path: change.new for change in files.changes_since(tree)}

    blobs: dict[str, str | None] = {}
    for tree in {starts[search][0] for search in behind}:
        blobs |= changed(tree)
    for search in behind:
        hits[search] = {path: n for path, n in hits[search].items() if path not in changed(starts[search][0])}
    scanner = _Scanner(behind)
    for path, blob in blobs.items():
        # A partial clone may have the file on disk and not its blob.
        text = (texts.of_blob(blob) or texts.get(path)) if blob else None
        for search, count in scanner.scan(text).items():
            if path in changed(starts[search][0]):
                hits[search][path] = count
    rows = [(ids[search], files.tree, hits[search]) for search in behind]
    with_cache(files.repo, lambda db: queries.save_searches(db, rows))
    return hits
