"""The SQL that finds the work which someone holds, and its history."""

from gitobo.board.ticket import Ticket
from gitobo.ids import CommitId
from gitobo.sessions.models import Item
from gitobo.store import Record, Snapshot


def held_work(view: Snapshot) -> list[Item | Ticket]:
    """The items in progress, in sessions that are still going on, and the claimed tickets."""
    items = """WHERE status = 'in_progress' AND session IN (SELECT session FROM item_counts
        JOIN sessions ON sessions.key = session
        WHERE status = 'in_progress' AND n AND NOT trimmed AND NOT cancelled)"""
    return [*view.select(Item, items), *view.select(Ticket, "WHERE status = 'claimed'")]


def commits_changing(view: Snapshot, record: Record) -> list[CommitId]:
    """The commits of the state that changed a record, newest first."""
    sql = "SELECT id FROM changes JOIN commits USING (seq) WHERE key = ? AND folder = ? ORDER BY seq DESC"
    return [commit for (commit,) in view.query(sql, record.key, record.folder)]
