"""The SQL by which the log, undo and the audit of the past read the index."""

import re
import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from gitobo.ids import CommitId, Key
from gitobo.store import CommitRow, Snapshot

# From this version on, SQLite would copy out a table expression that a query names twice.
_INLINED = "NOT MATERIALIZED " if sqlite3.sqlite_version_info >= (3, 35) else ""


class LogFilter(NamedTuple):
    """Which commits the log shows. Times are stored times, and `until` is exclusive."""

    session: Key | None
    record: Key | None
    agent: str | None
    since: str | None
    until: str | None


class ChangeRow(NamedTuple):
    """One record that a commit changed, with its blobs before and after."""

    seq: int
    folder: str
    key: Key
    old: str | None
    new: str | None


class VersionRow(NamedTuple):
    """One commit's change to a record: the time of its event, and the blobs before and after."""

    commit: CommitId
    at: str
    old: str | None
    new: str | None


def _where(wanted: LogFilter) -> tuple[str, list[str]]:
    in_session = "key IN (SELECT key FROM items WHERE session = ?{n} UNION ALL SELECT ?{n})"
    clauses = [
        ("seq IN (SELECT seq FROM changes WHERE key = ?{n})", wanted.record),
        (f"seq IN (SELECT seq FROM changes WHERE {in_session})", None if wanted.record else wanted.session),
        ("who = ?{n}", wanted.agent),
        ("at >= ?{n}", wanted.since),
        ("at < ?{n}", wanted.until),
    ]
    given = [(clause, value) for clause, value in clauses if value is not None]
    conditions = [clause.format(n=n) for n, (clause, _) in enumerate(given, 1)]
    # With no WHERE at all, SQLite counts a table without visiting its rows.
    return f"WHERE {' AND '.join(conditions)}" if given else "", [value for _, value in given]


def count_commits(view: Snapshot, wanted: LogFilter) -> int:
    where, values = _where(wanted)
    return int(view.scalar(f"SELECT count(*) FROM commits {where}", *values))


def commits(view: Snapshot, wanted: LogFilter, offset: int) -> Iterator[tuple[int, CommitId]]:
    """Newest first, each after its `seq`."""
    where, values = _where(wanted)
    sql = f"SELECT seq, id FROM commits {where} ORDER BY seq DESC LIMIT -1 OFFSET ?"
    return view.query(sql, *values, offset)


def logged_changes(view: Snapshot, seq: int, wanted: LogFilter) -> list[ChangeRow]:
    """What one commit changed among the wanted records: the session first, then its items by id."""
    sql = """SELECT seq, folder, key, old, new FROM changes LEFT JOIN items USING (key)
        WHERE seq = ?1 AND (?2 IS NULL OR key = ?2) AND (?3 IS NULL OR ?3 IN (key, session))
        ORDER BY session, number, id, key"""
    return [ChangeRow(*row) for row in view.query(sql, seq, wanted.record, wanted.session)]


def commits_starting(view: Snapshot, prefix: str) -> list[CommitRow]:
    rows = view.query("SELECT seq, id, parents FROM commits WHERE id >= ?1 AND id < ?1 || 'g'", prefix)
    return [CommitRow(seq, commit, parents.split()) for seq, commit, parents in rows]


def newest_first(view: Snapshot) -> Iterator[CommitRow]:
    rows = view.query("SELECT seq, id, parents FROM commits ORDER BY seq DESC")
    return (CommitRow(seq, commit, parents.split()) for seq, commit, parents in rows)


def changes_in(view: Snapshot, commit: CommitId) -> list[ChangeRow]:
    sql = "SELECT seq, folder, key, old, new FROM commits JOIN changes USING (seq) WHERE id = ?"
    return [ChangeRow(*row) for row in view.query(sql, commit)]


def changes_to(view: Snapshot, folder: str, key: Key) -> list[ChangeRow]:
    """Newest first."""
    sql = "SELECT seq, folder, key, old, new FROM changes WHERE key = ? AND folder = ? ORDER BY seq DESC"
    return [ChangeRow(*row) for row in view.query(sql, key, folder)]


def versions_of(view: Snapshot, folder: str, key: Key) -> list[VersionRow]:
    """Parents first."""
    sql = "SELECT id, at, old, new FROM changes JOIN commits USING (seq) WHERE key = ? AND folder = ?"
    return [VersionRow(*row) for row in view.query(f"{sql} ORDER BY seq", key, folder)]


def commits_inside(view: Snapshot, session: Key) -> Iterator[int]:
    """The `seq` of each commit that changed a session's items or child sessions, newest first."""
    sql = """SELECT DISTINCT seq FROM changes WHERE key IN
        (SELECT key FROM items WHERE session = ?1 UNION ALL SELECT key FROM sessions WHERE parent = ?1)
        ORDER BY seq DESC"""
    return (seq for (seq,) in view.query(sql, session))


def commits_between(view: Snapshot, since: str, until: str) -> Iterator[tuple[CommitId, str]]:
    """Each with its time, oldest first. `until` is exclusive."""
    return view.query("SELECT id, at FROM commits WHERE at >= ? AND at < ? ORDER BY at", since, until)


@lru_cache(256)
def as_it_stood(sql: str, values: int, folders: tuple[str, ...]) -> str:
    """The same query, over only the commits and records that there were before a time.

    It takes that stored time after its own `values`. Each table that it names is hidden behind a common
    table expression of the same name.
    """
    before = f"?{values + 1}"
    was_made = f"EXISTS (SELECT 1 FROM main.commits AS c WHERE c.seq = x.seq AND c.at < {before})"
    existed = f"EXISTS (SELECT 1 FROM main.changes AS x WHERE x.key = r.key AND {was_made})"
    rows = {"commits": f"main.commits WHERE at < {before}", "changes": f"main.changes AS x WHERE {was_made}"}
    rows |= {folder: f"main.[{folder}] AS r WHERE {existed}" for folder in folders if folder in sql}
    tables = ", ".join(f"[{name}] AS {_INLINED}(SELECT * FROM {source})" for name, source in rows.items())
    own = re.match(r"\s*WITH( RECURSIVE)? ", sql := _numbered(sql))
    return f"WITH RECURSIVE {tables}, {sql[own.end() :]}" if own else f"WITH {tables} {sql}"


def _numbered(sql: str) -> str:
    """With each `?` given the number that SQLite would give it, so that other parameters may go before it."""
    highest = 0

    def number(found: re.Match[str]) -> str:
        nonlocal highest
        if not found[0].startswith("?"):
            return found[0]
        own = int(found[0][1:] or highest + 1)
        highest = max(highest, own)
        return f"?{own}"

    return re.sub(r"'[^']*'|\?[0-9]*", number, sql)
