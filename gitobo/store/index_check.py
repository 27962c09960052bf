"""Checking the index against git: build it again in memory, and compare every table that the schema has.

An index that grew step by step differs from a new one in four harmless ways, which are allowed for:

1. Its records have other rowids, to which full-text tables refer. The new index is given the same ones.
2. After a merge its commits may be numbered in another order. Any order with parents first is taken over.
3. A kind's `distinct` table, such as a vocabulary, has rows left from earlier versions of records. The new
   index starts with a copy of it, so only a missing row shows.
4. A count that has gone back to zero still has a row. Such rows are left out.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import count
from sqlite3 import Connection
from typing import Generic, NamedTuple, TypeVar

from gitobo.ids import Key
from gitobo.store import history, queries
from gitobo.store.index import Index
from gitobo.store.queries import Row
from gitobo.store.repo import StateRepo
from gitobo.store.snapshot import Snapshot

T = TypeVar("T")

_MODULE = re.compile(r"CREATE VIRTUAL TABLE .+? USING (\w+)", re.IGNORECASE | re.DOTALL)
# How FTS5 lays out its terms in these depends on the order of writes. `full_text_rows` reads them instead.
_LAYOUT = ("_data", "_idx")

Reader = Callable[[Connection, str], Iterator[Row]]


class IndexCheck(NamedTuple, Generic[T]):
    """The result of comparing the index with a newly built one.

    `held` is what the caller's function returned on the index in use, and `fresh` on the new one.
    """

    held: T
    fresh: T
    records: int
    # Each table that is wrong, with the rows that only one of the two indexes has.
    differences: dict[str, list[Row]]


def check(repo: StateRepo, index: Index, view: Snapshot, look: Callable[[Snapshot], T]) -> IndexCheck[T]:
    held, (_, logged) = view.db, queries.labels(view.db)
    if logged:  # the history is indexed only once a query has needed it
        view.need_history()
    with closing(index.empty()) as fresh:
        modules = {name: _module(sql) for kind, name, sql in queries.definitions(fresh) if kind == "table"}
        counts = queries.updated_on_delete(fresh, index.folders)

        for table in (table for kind in index.kinds for table in kind.distinct):
            queries.copy_table(held, fresh, table)
        index.fill(fresh, view.commit, _same_rowids(held, index.folders))
        history.rebuild(fresh, repo, logged, queries.commit_order(held))

        differences = _differences(held, fresh, _readers(modules, counts))
        records = sum(queries.count_records(fresh, folder) for folder in index.folders)
        new_view = Snapshot(repo, index.kinds, fresh, view.commit, view.caller)
        return IndexCheck(look(view), look(new_view), records, differences)


def _module(sql: str) -> str | None:
    """The SQLite module that implements a virtual table, or None for an ordinary table."""
    found = _MODULE.match(sql)
    return found[1].lower() if found else None


def _same_rowids(held: Connection, folders: list[str]) -> Callable[[str, Key], int]:
    rowids = {folder: queries.rowids(held, folder) for folder in folders}
    unused = count(1 + max((max(each.values(), default=0) for each in rowids.values()), default=0))
    return lambda folder, key: rowids[folder].get(key) or next(unused)


def _readers(modules: dict[str, str | None], counts: set[str]) -> dict[str, Reader]:
    layout = {table + suffix for table, module in modules.items() if module == "fts5" for suffix in _LAYOUT}
    readers: dict[str, Reader] = {}
    for table, module in modules.items():
        if module == "fts5":
            readers[table] = queries.full_text_rows
        elif module != "fts5vocab" and table not in layout:  # fts5vocab only shows another table's terms
            readers[table] = queries.nonzero_rows if table in counts else queries.all_rows
    return readers


def _differences(held: Connection, fresh: Connection, readers: dict[str, Reader]) -> dict[str, list[Row]]:
    found = {table: _differing_rows(held, fresh, table, readers[table]) for table in sorted(readers)}
    differences = {table: rows for table, rows in found.items() if rows}
    definitions = queries.definitions(held) ^ queries.definitions(fresh)
    if definitions or not queries.is_well_formed(held):
        differences["sqlite_schema"] = sorted(definitions)
    return differences


def _differing_rows(held: Connection, fresh: Connection, table: str, read: Reader) -> list[Row]:
    """Compare the rows of a table in two indexes.

    Rows are compared by their hashes, so that a large table is not held in memory twice over.
    """
    ours, theirs = (Counter(hash(repr(row)) for row in read(db, table)) for db in (held, fresh))
    wrong = {digest for digest, _ in ours.items() ^ theirs.items()}
    return (
        [row for db in (held, fresh) for row in read(db, table) if hash(repr(row)) in wrong] if wrong else []
    )
