"""The SQL for sessions and items. A query reads the index, so it does not see what a transaction has put."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from gitobo.ids import Key
from gitobo.sessions.models import CLOSED, Item, ItemStatus, Session, Verdict
from gitobo.store import Damaged, Snapshot
from gitobo.text import one_line

# The columns that hold `Item.position`.
ORDER = "cost, number, id, key"
# The rows of `session_sizes` whose session has an open item, or no item yet.
UNFINISHED = "(open > 0 OR total = 0)"


class SessionColumns(NamedTuple):
    key: Key
    parent: Key | None
    created: str
    awaited: bool
    cancelled: bool
    declared_complete: bool
    has_awaited_child: bool
    total: int
    open: int


class ItemCount(NamedTuple):
    """How many of a session's items have these four values."""

    category: str
    status: ItemStatus
    verdict: Verdict
    is_stale: bool
    number: int


def session_columns(view: Snapshot, *, maybe_under_way: bool) -> Iterator[SessionColumns]:
    """The indexed columns of the sessions that are not trimmed, oldest first."""
    candidates = f"""+trimmed = 0 AND key IN (
        SELECT session FROM session_sizes INDEXED BY sessions_unfinished WHERE {UNFINISHED}
        UNION ALL SELECT parent FROM sessions INDEXED BY sessions_awaited WHERE awaited)"""
    sql = f"""SELECT key, parent, created, awaited, cancelled, closed,
            EXISTS (SELECT 1 FROM sessions child WHERE child.parent = s.key AND child.awaited), total, open
        FROM sessions s CROSS JOIN session_sizes ON session = key
        WHERE {candidates if maybe_under_way else "trimmed = 0"} ORDER BY created, name, key"""
    return map(SessionColumns._make, view.query(sql))


def session_names(view: Snapshot) -> dict[Key, str]:
    """The names of the sessions that are not trimmed."""
    return dict(view.query("SELECT key, name FROM sessions WHERE NOT trimmed"))


def session_keys(view: Snapshot, name: str) -> list[Key]:
    """The keys of the sessions that have this name and are not trimmed."""
    rows = view.query("SELECT key, trimmed FROM sessions WHERE name = ?", name)
    return [key for key, trimmed in rows if not trimmed]


def name_was_used(view: Snapshot, name: str) -> bool:
    """Trimmed sessions count too."""
    return bool(view.scalar("SELECT 1 FROM sessions WHERE name = ?", name))


def sessions_named(view: Snapshot, name_or_key: str) -> Iterator[Session]:
    """Oldest first. The name may lack its `.json`."""
    return view.select(Session, "WHERE name IN (?1, ?1 || '.json') OR key = ?1 ORDER BY created", name_or_key)


def folded_title(title: str) -> str:
    """A title as it is compared: on one line, and in any letter case."""
    return one_line(title).casefold()


def sessions_titled(view: Snapshot, title: str) -> Iterator[Session]:
    """Oldest first."""
    return view.select(Session, "WHERE title = ? ORDER BY created", folded_title(title))


def children(view: Snapshot, session: Session) -> list[Session]:
    """Oldest first."""
    return list(view.select(Session, "WHERE parent = ? ORDER BY created, key", session.key))


def awaited_children(view: Snapshot, session: Session) -> Iterator[Session]:
    return view.select(Session, "WHERE parent = ? AND awaited ORDER BY created, key", session.key)


def status_counts(view: Snapshot, session: Session) -> Counter[ItemStatus]:
    sql = "SELECT status, sum(n) FROM item_counts WHERE session = ? GROUP BY status"
    return Counter(dict(view.query(sql, session.key)))


def item_counts(view: Snapshot, session: Session) -> Iterator[ItemCount]:
    """In the order of the categories."""
    sql = "SELECT category, status, verdict, stale, n FROM item_counts WHERE session = ? AND n ORDER BY 1"
    return map(ItemCount._make, view.query(sql, session.key))


def last_closing_time(view: Snapshot, session: Session) -> str | None:
    last: str | None = view.scalar("SELECT max(closed_at) FROM items WHERE session = ?", session.key)
    return last


def highest_number(view: Snapshot, session: Session) -> int:
    """The highest of the session's numeric ids, or 0."""
    sql = "SELECT id FROM items WHERE session = ? AND number < 9e999 ORDER BY number DESC, id DESC LIMIT 1"
    return max(int(view.scalar(sql, session.key) or 0), 0)


def item_keys(view: Snapshot, session: Key, item_id: str) -> list[Key]:
    """The keys of a session's items with this id. Only a merge can give two items one id."""
    rows = view.query("SELECT key FROM items WHERE session = ? AND id = ?", session, item_id)
    return [key for (key,) in rows]


def is_open(view: Snapshot, item: Key) -> bool:
    return view.scalar("SELECT status FROM items WHERE key = ?", item) not in (None, *CLOSED)


def dependency_graph(view: Snapshot, session: Session, *, only_open: bool) -> dict[Key, list[Key]]:
    """The keys that each item depends on, for the items that have dependencies."""
    sql = "SELECT key, depends_on, status FROM items WHERE session = ? AND depends_on IS NOT NULL"
    rows = view.query(sql, session.key)
    return {key: needs.split() for key, needs, status in rows if not (only_open and status in CLOSED)}


def keys_by_score(view: Snapshot, session: Session, status: str, after: Item | None) -> Iterator[Key]:
    """The keys of a session's items in this status, highest score first."""
    start = after.position if after else ()
    beyond = f"AND ({ORDER}) > (?, ?, ?, ?)" if after else ""
    sql = f"SELECT key FROM items WHERE session = ? AND status = ? {beyond} ORDER BY {ORDER}"
    return (key for (key,) in view.query(sql, session.key, status, *start))


def _with_status(statuses: Sequence[str]) -> str:
    return f"WHERE session = ? AND status IN ({', '.join('?' * len(statuses))})"


def by_score(
    view: Snapshot, session: Session, statuses: Sequence[str], most: int = -1, offset: int = 0
) -> Iterator[Item]:
    """A session's items that have one of these statuses, highest score first."""
    clause = f"{_with_status(statuses)} ORDER BY {ORDER} LIMIT ? OFFSET ?"
    return view.select(Item, clause, session.key, *statuses, most, offset)


def up_to_review_level(view: Snapshot, session: Session, level: int) -> Iterator[Item]:
    """Highest score first."""
    return view.select(Item, f"WHERE session = ? AND review_level <= ? ORDER BY {ORDER}", session.key, level)


def counts_up_to_review_level(view: Snapshot, level: int) -> dict[Key, int]:
    """By session, newest first, leaving out those that are cancelled or trimmed."""
    sql = """SELECT key, sum(n)
        FROM item_counts INDEXED BY items_to_review CROSS JOIN sessions ON key = session
        WHERE trimmed = 0 AND NOT cancelled AND review_level <= ? AND n
        GROUP BY created, name, key ORDER BY created DESC, name DESC, key DESC"""
    return dict(view.query(sql, level))


def blob_of(view: Snapshot, item: Key) -> str:
    """The id of the item's present version."""
    return str(view.scalar("SELECT blob FROM items WHERE key = ?", item))


def held_items(view: Snapshot) -> Iterator[Item]:
    """The items in progress, in the sessions that are neither cancelled nor trimmed."""
    sessions = "SELECT key FROM sessions WHERE NOT cancelled AND NOT trimmed"
    return view.select(Item, f"WHERE session IN ({sessions}) AND status = 'in_progress' ORDER BY {ORDER}")


def last_closed(view: Snapshot, session: Session, statuses: Sequence[str], most: int) -> Iterator[Item]:
    """A session's items that have one of these statuses, the most recently closed first."""
    clause = f"{_with_status(statuses)} ORDER BY closed_at DESC LIMIT ?"
    return view.select(Item, clause, session.key, *statuses, most)


def versions(view: Snapshot, item: Item) -> Iterator[Item]:
    """Every version of the item that can be read, newest first."""
    view.need_history()
    sql = "SELECT new FROM changes WHERE key = ? AND folder = ? AND new IS NOT NULL ORDER BY seq DESC"
    for (blob,) in view.query(sql, item.key, Item.folder):
        with suppress(Damaged):
            yield view.version(Item, item.key, blob)
