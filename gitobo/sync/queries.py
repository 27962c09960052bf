"""The SQL by which sync reads the index: for conflicts, and for what a merge has left inconsistent."""

import json
from collections.abc import Iterator

from gitobo.ids import CommitId, Key
from gitobo.sessions.models import CLOSED, Session
from gitobo.store import Snapshot
from gitobo.sync.conflict import Conflict


def has_private_records(view: Snapshot) -> bool:
    return any(
        view.scalar(f"SELECT 1 FROM {table} WHERE private") for table in ("sessions", "items", "tickets")
    )


def count_open_conflicts(view: Snapshot) -> int:
    return int(view.scalar("SELECT count(*) FROM conflicts WHERE settled = 0"))


def open_conflicts(view: Snapshot) -> Iterator[Conflict]:
    return view.select(Conflict, "WHERE settled = 0 ORDER BY key")


def conflicts_changed_in(view: Snapshot, seq: int) -> list[Key]:
    """The conflicts that the commit with this `seq` added or changed."""
    sql = "SELECT key FROM changes WHERE seq = ? AND folder = ?"
    return [key for (key,) in view.query(sql, seq, Conflict.folder)]


def changes_before(view: Snapshot, conflict: Conflict) -> Iterator[tuple[CommitId, str | None, str | None]]:
    """The actions on a conflict's record before the merge, newest first, each with the old and new blob."""
    view.need_history()
    sql = """SELECT id, old, new FROM changes JOIN commits USING (seq)
        WHERE key = ? AND NOT instr(parents, ' ') AND seq < (SELECT min(seq) FROM changes WHERE key = ?)
        ORDER BY seq DESC"""
    return view.query(sql, conflict.record, conflict.key)


def sessions_awaiting_several_children(view: Snapshot) -> Iterator[Session]:
    parents = "SELECT parent FROM sessions WHERE awaited GROUP BY parent HAVING count(*) > 1"
    return view.select(Session, f"WHERE key IN ({parents}) AND NOT trimmed")


def open_item_dependencies(view: Snapshot) -> dict[Key, list[Key]]:
    sql = "SELECT key, depends_on FROM items WHERE depends_on IS NOT NULL AND status NOT IN (?, ?)"
    return {key: needs.split() for key, needs in view.query(sql, *CLOSED)}


def open_ticket_dependencies(view: Snapshot) -> dict[Key, list[Key]]:
    sql = "SELECT key, needs FROM tickets WHERE finished = 0 AND needs IS NOT NULL"
    return {key: json.loads(needs) for key, needs in view.query(sql)}
