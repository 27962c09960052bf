"""Which agents are active, have handed off or have gone silent.

Joining and leaving are recorded in the state. Activity is a local heartbeat file, which makes no commit.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from gitobo.board import queries, settings
from gitobo.board.models import IMPORTED, Agent
from gitobo.cache import as_path
from gitobo.ids import AgentName, Key
from gitobo.locks import touch
from gitobo.sessions.models import Hold
from gitobo.store import Snapshot, Transaction, clone_of
from gitobo.times import sortable, stamp

AgentStatus = Literal["active", "handed_off", "kia"]

# Another clone's heartbeats never reach us, so its agents get longer.
_SILENT_ELSEWHERE = timedelta(days=1)


@dataclass(frozen=True)
class Presence:
    agent: Agent
    status: AgentStatus
    seen: str
    is_here: bool


def local_file(view: Snapshot, key: Key, suffix: str) -> Path:
    return as_path(f"{view.local_dir}/agents/{key}.{suffix}")


def key_here(view: Snapshot, name: str) -> Key:
    return Agent.key_of(name, clone_of(view.place))


def record_heartbeat(view: Snapshot, agent: Agent) -> None:
    """Note that an active agent is alive. Repeating this is harmless, so a transaction may do it."""
    with suppress(OSError):
        touch(local_file(view, agent.key, "beat"))


def _last_beat(view: Snapshot, agent: Agent) -> str:
    try:
        return stamp(datetime.fromtimestamp(local_file(view, agent.key, "beat").stat().st_mtime, UTC))
    except OSError:
        return ""


def presence(view: Snapshot, agent: Agent) -> Presence:
    is_here = agent.clone == clone_of(view.place)
    seen = max(sortable(agent.joined_at), sortable(agent.handed_off_at), _last_beat(view, agent))
    if agent.handed_off_at is not None:
        return Presence(agent, "handed_off", seen, is_here)
    if agent.clone == IMPORTED:
        return Presence(agent, "kia", seen, is_here)
    since = stamp(datetime.now(UTC) - (settings.idle_limit() if is_here else _SILENT_ELSEWHERE))
    if seen < since or not is_here:
        seen = max(seen, queries.last_commit_time(view, agent.name, agent.clone))
    return Presence(agent, "active" if seen >= since else "kia", seen, is_here)


def _best(view: Snapshot, records: list[Agent]) -> Presence:
    return max(
        (presence(view, agent) for agent in records), key=lambda each: (each.status == "active", each.seen)
    )


def presence_of(view: Snapshot, name: str) -> Presence | None:
    """The presence of the agent with this name, taken over all the clones in which it has joined."""
    asked = "presence", name, *(agent.handed_off_at for agent in view.staged(Agent))
    if asked not in view.known:
        records = list(queries.agents_named(view, name))
        view.known[asked] = _best(view, records) if records else None
    known: Presence | None = view.known[asked]
    return known


def everyone(view: Snapshot) -> list[Presence]:
    """One entry a name, the most recently seen first."""
    by_name: dict[str, dict[str, Agent]] = {}
    for agent in [*view.select(Agent), *view.staged(Agent)]:
        by_name.setdefault(agent.name, {})[agent.key] = agent
    found = [_best(view, list(records.values())) for records in by_name.values()]
    return sorted(found, key=lambda each: each.seen, reverse=True)


def is_absent(view: Snapshot, hold: Hold | None) -> bool:
    if hold is None or hold.agent is None:
        return True
    if known := presence_of(view, hold.agent):
        return known.status != "active"
    # A person, who holds work without joining.
    seen = max(sortable(hold.at), queries.last_commit_time(view, hold.agent, clone_of(hold.place)))
    return seen < stamp(datetime.now(UTC) - _SILENT_ELSEWHERE)


def join(
    tx: Transaction, name: AgentName, role: str | None, platform: str | None, focus: str | None
) -> Agent:
    """Add an agent to the board, or bring it back.

    Values that are not given stay as they were, so joining again does not change the role.
    """
    key = key_here(tx, name)
    here = tx.get(Agent, key)
    earlier = here or next(queries.agents_named(tx, name), None)
    agent = here or Agent(key=key, name=name, clone=clone_of(tx.place), role="main", joined_at=tx.now())
    if here and presence(tx, here).status != "active":
        # No heartbeat: if the transaction ran again, it would find the agent active and record no return.
        agent = agent.but(joined_at=tx.now(), handed_off_at=None)
    else:
        record_heartbeat(tx, agent)
    kept = earlier or agent
    if focus is None:
        focus = "" if kept.handed_off_at else kept.focus  # that work was handed off
    agent = agent.but(role=role or kept.role, platform=platform or kept.platform or "unknown", focus=focus)
    return agent if agent == here else tx.put(agent)


def leave(tx: Transaction, agent: Agent | None) -> None:
    if agent:
        tx.put(agent.but(handed_off_at=tx.now()))
