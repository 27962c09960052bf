"""Who holds an item or a ticket, so that parallel agents do not take each other's work.

A holder is an agent's name together with a place, which is a clone and a worktree. Each running server also
counts as a separate holder, so two servers in one worktree do not share work even under one name. The command
line, the hooks and the Python API are identified by name and place alone.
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
    """Whether someone other than the caller has this hold.

    That is so if the places differ, if both have names and those differ, or if another running server has it.
    """
    if hold is None:
        return False
    name = view.caller.agent
    return hold.place != view.place or bool(
        (hold.agent and name and hold.agent != name) or other_process(view, hold)
    )


def is_resumable(view: Snapshot, hold: Hold | None) -> bool:
    """Whether the hold was taken under the caller's name and place, by a server that has since ended."""
    return hold is not None and _is_another_servers(view, hold) and not is_anothers(view, hold)


def is_abandoned(view: Snapshot, hold: Hold | None) -> bool:
    """Whether the server that took the hold has ended.

    A hold that no server of this clone took counts as abandoned once it is a day old.
    """
    if hold is None:
        return False
    if hold.server and clone_of(hold.place) == clone_of(view.place):
        return not live_servers.process_of(view.local_dir, hold.server)
    return sortable(hold.at) < stamp(datetime.now(UTC) - _ABANDONED_AFTER)


def take(tx: Transaction, hold: Hold | None) -> Hold:
    """The hold that the caller has after starting the work: the existing one if it is theirs, or a new one.

    A named agent replaces a hold that has no name, which every agent in this place would count as its own.
    """
    if hold and not is_anothers(tx, hold) and (hold.agent or not tx.caller.agent):
        return resumed(tx, hold)
    return new_hold(tx, tx.caller.agent)


def resumed(tx: Transaction, hold: Hold) -> Hold:
    """The same hold, moved to the caller's server if the call came through one."""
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
