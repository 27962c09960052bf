"""The index's schema, and the SQL by which the store fills it and reads it back.

A kind of record gets a table named after its folder, and adds its own SQL indexes, tables and triggers.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from sqlite3 import SQLITE_OK, SQLITE_UPDATE, Connection, DatabaseError
from typing import Any

from gitobo.git.objects import commit_ids
from gitobo.ids import CommitId, Key
from gitobo.limits import MB
from gitobo.store.kind import Kind

Row = tuple[Any, ...]
# After each statement Python must wait for its global lock, which the thread that reads ahead mostly holds.
# SQLite takes at most 32,766 values in one statement.
ROWS_AT_ONCE = 1000
# Keys are hex digits, so "g" sorts after every key that begins with the prefix.
KEY_STARTS_WITH = "WHERE key >= ?1 AND key < ?1 || 'g' ORDER BY key"

_SCHEMA = (
    # The commits at which the records' tables and the history's tables stand.
    "CREATE TABLE labels (records, history)",
    "INSERT INTO labels VALUES (NULL, NULL)",
    "CREATE TABLE damaged (path PRIMARY KEY, reason)",
    # `seq` puts parents before their children. `who` is the agent's name, or without one the git user's.
    # A commit `jumps` unless its only parent is the commit that is numbered just before it.
    "CREATE TABLE commits (seq INTEGER PRIMARY KEY, id UNIQUE, parents, at, who, clone, jumps)",
    "CREATE INDEX commits_that_jump ON commits (seq) WHERE jumps",
    "CREATE INDEX commits_by_who ON commits (who, seq)",
    "CREATE INDEX commits_by_agent ON commits (who, clone, at)",
    "CREATE INDEX commits_by_time ON commits (at)",
    # SQLite joins by an index only if the two columns are of one type.
    "CREATE TABLE changes (seq INTEGER, folder, key, old, new, PRIMARY KEY (seq, folder, key)) WITHOUT ROWID",
    "CREATE INDEX changes_by_record ON changes (key, seq)",
)


def schema(kinds: Iterable[Kind[Any]]) -> list[str]:
    statements = list(_SCHEMA)
    for kind in kinds:
        statements.append(f"CREATE TABLE [{kind.model.folder}] (key UNIQUE, blob, {', '.join(kind.columns)})")
        statements.extend(kind.schema)
    return statements


def full_text_schema(folder: str) -> tuple[str, ...]:
    """The full-text table FOLDER_text, of a kind's column `words`, under the records' own rowids.

    FTS5 writes a segment for each statement. So the changes wait in two small tables, and go in together
    when the store labels the index, as it does at the end of every batch.
    """
    text, added, removed = f"{folder}_text", f"{folder}_added", f"{folder}_removed"
    return (
        f"CREATE VIRTUAL TABLE {text} USING fts5(words, content='', columnsize=0, tokenize='porter ascii')",
        f"INSERT INTO {text} ({text}, rank) VALUES ('hashsize', {8 * MB})",
        f"CREATE TABLE {added} (id INTEGER PRIMARY KEY)",
        f"CREATE TABLE {removed} (id INTEGER PRIMARY KEY, words)",
        f"""CREATE TRIGGER {text}_to_add AFTER INSERT ON {folder} BEGIN
            INSERT INTO {added} VALUES (new.rowid);
        END""",
        f"""CREATE TRIGGER {text}_to_remove AFTER DELETE ON {folder} BEGIN
            INSERT INTO {removed} SELECT old.rowid, old.words WHERE old.rowid NOT IN {added};
            DELETE FROM {added} WHERE id = old.rowid;
        END""",
        f"""CREATE TRIGGER {text}_updated AFTER UPDATE ON labels
        WHEN EXISTS (SELECT 1 FROM {added}) OR EXISTS (SELECT 1 FROM {removed}) BEGIN
            INSERT INTO {text} ({text}, rowid, words) SELECT 'delete', id, words FROM {removed} ORDER BY id;
            INSERT INTO {text} (rowid, words)
            SELECT {added}.id, words FROM {added} CROSS JOIN {folder} ON {folder}.rowid = {added}.id
            ORDER BY 1;
            DELETE FROM {removed};
            DELETE FROM {added};
        END""",
    )


def has_schema(db: Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_schema").fetchone())


def labels(db: Connection) -> tuple[CommitId | None, CommitId | None]:
    """The commits at which the records and the history stand."""
    row = db.execute("SELECT records, history FROM labels").fetchone()
    if row is None:
        raise DatabaseError("the index has no label")
    return row[0], row[1]


def label_records(db: Connection, commit: CommitId | None) -> None:
    """Note the commit whose records the index holds. A kind's triggers may treat this as a batch's end."""
    db.execute("UPDATE labels SET records = ?", (commit,))


def label_history(db: Connection, commit: CommitId | None) -> None:
    db.execute("UPDATE labels SET history = ?", (commit,))


def _insert(db: Connection, table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
    marks = ", ".join([f"({', '.join('?' * len(columns))})"] * len(rows))
    sql = f"INSERT INTO [{table}] ({', '.join(columns)}) VALUES {marks}"
    db.execute(sql, [cell for row in rows for cell in row])


# Records


def insert_records(db: Connection, kind: Kind[Any], rows: Sequence[Row]) -> None:
    """Each row is a rowid or None, a key, a blob, and the kind's columns."""
    _insert(db, kind.model.folder, ("rowid", "key", "blob", *kind.columns), rows)


def insert_distinct(db: Connection, table: str, values: Iterable[str]) -> None:
    """Add to a table of one unique column the values that it lacks, and that its constraints allow."""
    listed = json.dumps(sorted(values), ensure_ascii=False)
    db.execute(f"INSERT OR IGNORE INTO [{table}] SELECT value FROM json_each(?)", (listed,))


def delete_record(db: Connection, folder: str, key: Key | None, path: str) -> None:
    db.execute(f"DELETE FROM [{folder}] WHERE key = ?", (key,))
    db.execute("DELETE FROM damaged WHERE path = ?", (path,))


def insert_damaged(db: Connection, path: str, reason: str) -> None:
    db.execute("INSERT OR REPLACE INTO damaged VALUES (?, ?)", (path, reason))


def damaged(db: Connection) -> dict[str, str]:
    """The reason why each damaged record could not be indexed, by path."""
    return dict(db.execute("SELECT path, reason FROM damaged ORDER BY path"))


def blob_of(db: Connection, folder: str, key: Key) -> str | None:
    row = db.execute(f"SELECT blob FROM [{folder}] WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def keys_and_blobs_sql(folder: str, clause: str) -> str:
    """The statement that lists a kind's records. `clause` is what follows its FROM."""
    return f"SELECT key, blob FROM [{folder}] {clause}"


def blobs(db: Connection, folder: str) -> dict[Key, str]:
    """The blob id of each record, by key."""
    return dict(db.execute(f"SELECT key, blob FROM [{folder}]"))


def rowids(db: Connection, folder: str) -> dict[Key, int]:
    """The rowid of each record, by key."""
    return dict(db.execute(f"SELECT key, rowid FROM [{folder}]"))


def count_records(db: Connection, folder: str) -> int:
    return int(db.execute(f"SELECT count(*) FROM [{folder}]").fetchone()[0])


# History


def has_commit(db: Connection, commit: object) -> bool:
    return bool(db.execute("SELECT 1 FROM commits WHERE id = ?", (commit,)).fetchone())


def seq_and_parents(db: Connection, commit: CommitId) -> tuple[int, list[CommitId]] | None:
    row = db.execute("SELECT seq, parents FROM commits WHERE id = ?", (commit,)).fetchone()
    return (row[0], commit_ids(row[1])) if row else None


def commit_order(db: Connection) -> dict[CommitId, int]:
    """Each commit's `seq`."""
    return dict(db.execute("SELECT id, seq FROM commits"))


def last_commit(db: Connection) -> tuple[int, CommitId | None]:
    """The highest `seq`, or 0, and its commit."""
    return db.execute("SELECT seq, id FROM commits ORDER BY seq DESC LIMIT 1").fetchone() or (0, None)


def commits_after(
    db: Connection, seq: int, *, only_jumps: bool
) -> Iterator[tuple[int, CommitId, list[CommitId]]]:
    """In order, each with its `seq` and its parents. They are read a page at a time."""
    sql = f"SELECT seq, id, parents FROM commits WHERE seq > ? {'AND jumps' * only_jumps} ORDER BY seq"
    while page := db.execute(f"{sql} LIMIT 100", (seq,)).fetchall():
        for seq, commit, parents in page:
            yield seq, commit, commit_ids(parents)


def insert_history(db: Connection, commits: Iterable[Row], changes: Iterable[Row]) -> None:
    db.executemany("INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?, ?)", commits)
    db.executemany("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", changes)


def clear_history(db: Connection) -> None:
    db.execute("DELETE FROM commits")
    db.execute("DELETE FROM changes")


def versions(db: Connection, folder: str, key: Key) -> list[str]:
    """The blobs that a record has had, newest first."""
    sql = "SELECT new FROM changes WHERE folder = ? AND key = ? AND new IS NOT NULL ORDER BY seq DESC"
    return [blob for (blob,) in db.execute(sql, (folder, key))]


# Any table, for `index_check`


def definitions(db: Connection) -> set[tuple[str, str, str]]:
    """The type, name and SQL of each table, SQL index and trigger."""
    return set(db.execute("SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL"))


def is_well_formed(db: Connection) -> bool:
    """Whether SQLite can read every page, and each SQL index agrees with its table."""
    return bool(db.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",))


def all_rows(db: Connection, table: str) -> Iterator[Row]:
    return db.execute(f"SELECT * FROM [{table}]")


def nonzero_rows(db: Connection, table: str) -> Iterator[Row]:
    """Without the rows that hold only zeros beside their primary key."""
    columns = db.execute("SELECT name FROM pragma_table_info(?) WHERE NOT pk", (table,))
    condition = " OR ".join(f"[{name}] IS NOT 0" for (name,) in columns) or "1"
    return db.execute(f"SELECT * FROM [{table}] WHERE {condition}")


def copy_table(source: Connection, target: Connection, table: str) -> None:
    """Each row keeps its rowid, to which another table may refer."""
    names = source.execute("SELECT name FROM pragma_table_info(?)", (table,))
    columns = ["rowid", *(f"[{name}]" for (name,) in names)]
    rows = source.execute(f"SELECT {', '.join(columns)} FROM [{table}]")
    while batch := rows.fetchmany(ROWS_AT_ONCE):
        _insert(target, table, columns, batch)


def full_text_rows(db: Connection, table: str) -> Iterator[Row]:
    """The contents of an FTS5 table: the totals that ranking uses, and each term with its positions.

    Each term is looked up as a search would look it up, so damage to the lookup structure shows too.
    """
    for (totals,) in db.execute(f"SELECT hex(block) FROM [{table}_data] WHERE id = 1"):
        yield (None, totals if totals.strip("0") else "")  # zeros, once the last document is deleted
    for view in ("row", "instance"):
        using = f"fts5vocab(main, '{table}', {view})"
        db.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS temp.[{table} {view}] USING {using}")
    yield from db.execute(
        f"""SELECT term, (
            SELECT group_concat(printf('%d %s %d', doc, col, offset)) FROM temp.[{table} instance]
            WHERE term = terms.term
        ) FROM temp.[{table} row] AS terms"""
    )


def updated_on_delete(db: Connection, folders: Iterable[str]) -> set[str]:
    """The tables whose rows a trigger may update when a record is deleted."""
    found = set()

    def note(action: int, table: str | None, _: object, __: object, trigger: str | None) -> int:
        if trigger and table and action == SQLITE_UPDATE:
            found.add(table)
        return SQLITE_OK

    db.set_authorizer(note)  # it is asked while a statement is compiled, and EXPLAIN only compiles
    try:
        for folder in folders:
            db.execute(f"EXPLAIN DELETE FROM [{folder}]").close()
    finally:
        db.set_authorizer(None)
    return found
