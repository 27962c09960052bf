"""The SQL of this package: a record's versions in the store's index, and the tables of the cache file."""

import json
from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from gitobo.code.anchor import Anchor
from gitobo.ids import CommitId, Key
from gitobo.store import Record, Snapshot

_SCHEMA = (
    # The commit of the state whose records `anchors` holds, but for those that are still `unread`.
    "CREATE TABLE label (state)",
    "INSERT INTO label VALUES (NULL)",
    "CREATE TABLE unread (folder, key, blob, PRIMARY KEY (folder, key)) WITHOUT ROWID",
    """CREATE TABLE anchors (id INTEGER PRIMARY KEY, folder, key, number, path, is_area, written_at, terms,
        anchor)""",
    "CREATE INDEX anchors_by_record ON anchors (key)",
    "CREATE INDEX anchors_by_path ON anchors (is_area, path)",
    # A file that has `needed` of an anchor's terms may be where its code has gone.
    "CREATE TABLE terms (term, id, needed, PRIMARY KEY (term, id)) WITHOUT ROWID",
    """CREATE TRIGGER anchor_added AFTER INSERT ON anchors BEGIN
        INSERT OR IGNORE INTO terms SELECT CAST(key AS INTEGER), new.id, value FROM json_each(new.terms);
    END""",
    """CREATE TRIGGER anchor_removed AFTER DELETE ON anchors BEGIN
        DELETE FROM terms WHERE term IN (SELECT CAST(key AS INTEGER) FROM json_each(old.terms))
            AND id = old.id;
    END""",
    "CREATE TABLE searches (id PRIMARY KEY, tree, hits) WITHOUT ROWID",
    "PRAGMA user_version = 1",
)


class Listed(NamedTuple):
    """An anchor, its record, and which of the record's references it is for."""

    folder: str
    key: Key
    number: int
    anchor: Anchor


class Candidate(NamedTuple):
    """An anchor whose line, or else whose whole file, may have moved."""

    id: int
    path: str
    commit: CommitId | None
    is_by_sample: bool
    fingerprint: str


def versions(view: Snapshot, record: Record) -> list[tuple[CommitId, str | None, str | None]]:
    """The commits that changed a record, with its old and new blob, newest first and merges last."""
    sql = """SELECT id, old, new FROM changes JOIN commits USING (seq) WHERE key = ? AND folder = ?
        ORDER BY instr(parents, ' ') > 0, seq DESC"""
    return list(view.query(sql, record.key, record.folder))


def begin(db: Connection) -> None:
    """Start a transaction. It takes the write lock at once, since SQLite does not wait to upgrade one."""
    db.execute("PRAGMA synchronous = OFF")
    db.execute("BEGIN IMMEDIATE")
    if not db.execute("PRAGMA user_version").fetchone()[0]:
        for statement in _SCHEMA:
            db.execute(statement)


def label(db: Connection) -> CommitId | None:
    return next((state for (state,) in db.execute("SELECT state FROM label")), None)


def set_label(db: Connection, commit: CommitId | None) -> None:
    db.execute("UPDATE label SET state = ?", (commit,))


def clear_anchors(db: Connection) -> None:
    for table in ("terms", "anchors", "unread"):
        db.execute(f"DELETE FROM {table}")


def delete_anchors(db: Connection, records: Sequence[tuple[str, Key]]) -> None:
    for table in ("anchors", "unread"):
        db.executemany(f"DELETE FROM {table} WHERE folder = ? AND key = ?", records)


def add_unread(db: Connection, records: Iterable[tuple[str, Key, str]]) -> None:
    """Each is a folder, a key and a blob id."""
    db.executemany("INSERT INTO unread VALUES (?, ?, ?)", records)


def count_unread(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM unread").fetchone()[0])


def take_unread(db: Connection, most: int) -> list[tuple[str, Key, str]]:
    taken = db.execute("SELECT folder, key, blob FROM unread LIMIT ?", (most,)).fetchall()
    db.executemany("DELETE FROM unread WHERE folder = ? AND key = ?", (row[:2] for row in taken))
    return taken


def insert_anchors(db: Connection, anchors: Iterable[tuple[Listed, dict[int, int]]]) -> None:
    """Each comes with its terms, and for each term how many of its sort are needed."""
    rows = (
        (*each[:3], each.anchor.path, each.anchor.is_area, each.anchor.commit, json.dumps(terms), _json(each))
        for each, terms in anchors
    )
    db.executemany("INSERT INTO anchors VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def _json(listed: Listed) -> str:
    return listed.anchor.model_dump_json(exclude_defaults=True)


def _listed(db: Connection, condition: str, *values: object) -> list[Listed]:
    rows = db.execute(f"SELECT folder, key, number, anchor FROM anchors WHERE {condition}", values)
    return [
        Listed(folder, key, number, Anchor.model_validate_json(text)) for folder, key, number, text in rows
    ]


def areas(db: Connection) -> list[Listed]:
    """The anchors of folders and globs."""
    return _listed(db, "is_area = 1")


def made_in_file(db: Connection, path: str) -> list[Listed]:
    return _listed(db, "is_area = 0 AND path = ?", path)


def made_under(db: Connection, prefix: str) -> list[Listed]:
    return _listed(db, "is_area = 0 AND path >= ?1 AND path < ?1 || char(1114111)", prefix)


def with_ids(db: Connection, ids: Iterable[int]) -> list[Listed]:
    return _listed(db, "id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))


def with_terms(db: Connection, terms: Iterable[int]) -> list[Candidate]:
    sql = """SELECT id, path, written_at, is_by_sample, json_extract(anchor, '$.fingerprint')
        FROM anchors JOIN (
        SELECT id, term < 4294967296 AS is_by_sample FROM terms WHERE term IN (SELECT value FROM json_each(?))
        GROUP BY id, is_by_sample HAVING count(*) >= max(needed)) USING (id)"""
    return list(map(Candidate._make, db.execute(sql, (json.dumps(list(terms)),))))


def searches(db: Connection, ids: Sequence[str]) -> dict[str, tuple[str | None, dict[str, int]]]:
    """The tree in which each search last ran, and its hits there."""
    sql = "SELECT id, tree, hits FROM searches WHERE id IN (SELECT value FROM json_each(?))"
    return {id: (tree, json.loads(hits)) for id, tree, hits in db.execute(sql, (json.dumps(ids),))}


def save_searches(db: Connection, rows: Iterable[tuple[str, str, dict[str, int]]]) -> None:
    values = ((id, tree, json.dumps(hits)) for id, tree, hits in rows)
    db.executemany("INSERT OR REPLACE INTO searches VALUES (?, ?, ?)", values)
