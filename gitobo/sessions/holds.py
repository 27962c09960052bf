"""Who holds an item or a ticket, so that parallel agents do not take each other's work.

A holder is a name in a place. A running server is also a holder of its own, so two of them in one worktree
do not share work even under one name. The command line, the hooks and Python go by name and place alone.
"""

from datetime import UTC, datetime, timedelta

from gitobo.ids import AgentName
from gitobo.sessions import live_servers
from gitobo.sessions.models import Hold
from gitobo.store import Snapshot, Transaction, clone_of
from gitobo.times import sortable, stamp

_ABANDONED_AFTER = timedelta(days=1)


def _is_another_servers(view: Snapshot, hold: Hold) -> bool:
    return bool(view.caller.server and hold.server and hold.server != view.caller.server)


def other_process(view: Snapshot, hold: Hold | None) -> str | None:
    """The running server that holds it, if the caller is a different one."""
    if hold and hold.server and _is_another_servers(view, hold):
        return live_servers.process_of(view.local_dir, hold.server)
    return None


def is_anothers(view: Snapshot, hold: Hold | None) -> bool:
    """The places differ, or both sides have names and those differ, or another running server has it."""
    if hold is None:
        return False
    name = view.caller.agent
    return hold.place != view.place or bool(
        (hold.agent and name and hold.agent != name) or other_process(view, hold)
    )


def is_resumable(view: Snapshot, hold: Hold | None) -> bool:
    """A server of the caller's name and place took it, and has ended."""
    return hold is not None and _is_another_servers(view, hold) and not is_anothers(view, hold)


def is_abandoned(view: Snapshot, hold: Hold | None) -> bool:
    """Its server has ended. Where no server of this clone took it, all that can be said is that it is old."""
    if hold is None:
        return False
    if hold.server and clone_of(hold.place) == clone_of(view.place):
        return not live_servers.process_of(view.local_dir, hold.server)
    return sortable(hold.at) < stamp(datetime.now(UTC) - _ABANDONED_AFTER)


def take(tx: Transaction, hold: Hold | None) -> Hold:
    """The caller's hold. A nameless one is replaced, or every named agent here would count it as theirs."""
    if hold and not is_anothers(tx, hold) and (hold.agent or not tx.caller.agent):
        return resumed(tx, hold)
    return new_hold(tx, tx.caller.agent)


def resumed(tx: Transaction, hold: Hold) -> Hold:
    """The same hold, which from now on is this server's if the caller is one."""
    if tx.caller.server is None:
        return hold
    live_servers.register(tx.local_dir, tx.caller.server)
    return hold.but(server=tx.caller.server)


def new_hold(tx: Transaction, name: AgentName | None) -> Hold:
    return resumed(tx, Hold(agent=name, place=tx.place, at=tx.now(), provisional=tx.caller.offline))


def holder(view: Snapshot, hold: Hold) -> str:
    """Who holds it, and where if that is not here."""
    who = hold.agent or "an unnamed caller"
    if hold.place == view.place:
        process = other_process(view, hold)
        return f"{who} through another running server ({process})" if process else who
    if clone_of(hold.place) != clone_of(view.place):
        return f"{who} in another clone"
    worktree = hold.place.partition("/")[2]
    return f"{who} in worktree {worktree}" if worktree else f"{who} in the main worktree"
