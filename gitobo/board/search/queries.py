"""The SQL for searching memory: on the full-text tables of the index, and on the file of vectors.

An `expression` is in FTS5's query syntax. An `entry` is a memory's id in the text index (see `entry_ids`).
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gitobo.board.queries import NEWEST
from gitobo.board.search import entry_ids
from gitobo.ids import Key
from gitobo.store import Snapshot

_MATCHING = "FROM memory_text WHERE memory_text MATCH ?1"
_IN_RANGE = f"{_MATCHING} AND rowid BETWEEN ?2 AND ?3"


def count_matches(view: Snapshot, expression: str, most: int) -> int:
    """It stops counting at `most`."""
    return int(view.scalar(f"SELECT count(*) FROM (SELECT 1 {_MATCHING} LIMIT ?2)", expression, most))


def newest_matches(view: Snapshot, expression: str, low: int, high: int, most: int) -> list[int]:
    rows = view.query(f"SELECT rowid {_IN_RANGE} ORDER BY rowid LIMIT ?4", expression, low, high, most)
    return [entry for (entry,) in rows]


def match_at(view: Snapshot, expression: str, low: int, high: int, offset: int) -> int | None:
    """The entry that follows the `offset` newest matches."""
    sql = f"SELECT rowid {_IN_RANGE} ORDER BY rowid LIMIT 1 OFFSET ?4"
    entry: int | None = view.scalar(sql, expression, low, high, offset)
    return entry


def bm25(
    view: Snapshot,
    expression: str,
    low: int,
    high: int,
    column_weights: Sequence[int],
    among: Iterable[int] | None = None,
) -> dict[int, float]:
    """The score of each match, or only of the matches `among` these entries. Higher is better."""
    sql = f"SELECT rowid, -bm25(memory_text, {', '.join(map(str, column_weights))}) {_IN_RANGE}"
    if among is None:
        return dict(view.query(sql, expression, low, high))
    # Without the plus, FTS5 would run the whole query again for each id.
    sql += " AND +rowid IN (SELECT value FROM json_each(?4))"
    return dict(view.query(sql, expression, low, high, json.dumps(sorted(among))))


def words_containing(view: Snapshot, fragment: str, most: int) -> list[str]:
    """Words that begin with the fragment come first, and short words before long ones."""
    if len(fragment) > 2:
        rows = """SELECT rowid FROM fragments WHERE fragments MATCH '"' || ?1 || '"'"""
    else:
        rows = "SELECT DISTINCT doc FROM trigrams WHERE term >= ?1 AND term <= ?1 || char(0x10ffff)"
    sql = f"""SELECT word FROM vocabulary WHERE rowid IN ({rows} LIMIT ?2) AND word != ?1
        ORDER BY instr(word, ?1) > 1, length(word), word"""
    return [word for (word,) in view.query(sql, fragment, most)]


class MemoryRow(NamedTuple):
    key: Key
    blob: str
    archived: bool
    retracted_by: Key | None


_MEMORY_ROW = f"SELECT {', '.join(MemoryRow._fields)} FROM memories"


def row_of_entry(view: Snapshot, entry: int) -> MemoryRow | None:
    row = view.row(f"{_MEMORY_ROW} WHERE rowid = ?", entry & entry_ids.ROW_MASK)
    return MemoryRow._make(row) if row else None


def row_of_key(view: Snapshot, key: Key) -> MemoryRow | None:
    row = view.row(f"{_MEMORY_ROW} WHERE key = ?", key)
    return MemoryRow._make(row) if row else None


def live_entries(view: Snapshot) -> list[tuple[int, Key, str, str]]:
    """The entry, key, blob and fingerprint of each live memory, newest first."""
    sql = f"""SELECT {entry_ids.of("memories")}, key, blob, fingerprint FROM memories
        WHERE archived = 0 ORDER BY {NEWEST}"""
    return view.query(sql).fetchall()


# A fingerprint, its vector and the vector's checksum.
VectorRow = tuple[str, bytes, int]


def stored_vectors(db: sqlite3.Connection, fingerprints: list[str]) -> Iterator[VectorRow]:
    sql = """SELECT fingerprint, CAST(vector AS BLOB), checksum FROM vectors
        WHERE fingerprint IN (SELECT value FROM json_each(?))"""
    return db.execute(sql, (json.dumps(fingerprints),))


def store_vectors(db: sqlite3.Connection, rows: Iterable[VectorRow]) -> None:
    db.execute("CREATE TABLE IF NOT EXISTS vectors (fingerprint PRIMARY KEY, vector, checksum)")
    db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
