"""Inconsistencies that only a merge can produce: dependency cycles, and a session with two open children.

No single action may cause one. Readers tolerate them, and `git oboe conflicts` lists them.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypedDict

from gitobo.graph import cycle_members, cycle_through
from gitobo.ids import Key
from gitobo.sessions.handles import item_handles, session_handle
from gitobo.sessions.models import Item, Session
from gitobo.sessions.session_status import summarize
from gitobo.store import Snapshot
from gitobo.sync import queries
from gitobo.text import listed, one_line


class Anomaly(TypedDict):
    kind: str
    message: str
    hint: str


def _cycles(graph: Mapping[Key, Sequence[Key]]) -> Iterator[list[Key]]:
    members = cycle_members(graph)
    while members:
        cycle = cycle_through(graph, min(members))
        members -= set(cycle)
        yield cycle


def _anomaly(kind: str, message: str, hint: str) -> Anomaly:
    return {"kind": kind, "message": one_line(message), "hint": hint}


def find_anomalies(view: Snapshot) -> Iterator[Anomaly]:
    for parent in queries.sessions_awaiting_several_children(view):
        children = listed(session_handle(view, child) for child in summarize(view, parent).awaited_children)
        message = f"{session_handle(view, parent)} waits for several child sessions: {children}."
        yield _anomaly("children", message, "It resumes when each has had `git oboe complete-child -s NAME`.")
    for cycle in _cycles(queries.open_item_dependencies(view)):
        item = view.get(Item, cycle[0])
        if (session := view.get(Session, item.session if item else None)) and not session.trimmed_at:
            name, steps = session_handle(view, session), " -> ".join(map(str, item_handles(view, cycle[:12])))
            message = f"Items of {name} depend on each other, and so count as ready: {steps}."
            yield _anomaly(
                "cycle", message, f"Change one with `git oboe update -s {name} ID depends_on IDS`."
            )
    for cycle in _cycles(queries.open_ticket_dependencies(view)):
        steps = " -> ".join(f"TK-{key}" for key in cycle[:12])
        message = f"Tickets depend on each other, and so count as ready: {steps}."
        yield _anomaly("cycle", message, "Change one with `git oboe ticket update ID --depends-on ID`.")
