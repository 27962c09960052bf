"""What a merge can produce and no single action may. Readers tolerate these; `conflicts` names them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gitobo.graph import cycle_members, cycle_through
from gitobo.sessions.handles import item_handles, session_handle
from gitobo.sessions.models import CLOSED, Item, Session
from gitobo.sessions.session_status import standing
from gitobo.store import Snapshot
from gitobo.text import listed, one_line

Json = dict[str, Any]


def _cycles(graph: Mapping[str, Sequence[str]]) -> Iterator[list[str]]:
    members = cycle_members(graph)
    while members:
        cycle = cycle_through(graph, min(members))
        members -= set(cycle)
        yield cycle


def _tangle(kind: str, message: str, hint: str) -> Json:
    return {"kind": kind, "message": one_line(message), "hint": hint}


def tangles(view: Snapshot) -> Iterator[Json]:
    twice = "WHERE key IN (SELECT parent FROM sessions WHERE away GROUP BY parent HAVING count(*) > 1)"
    for parent in view.select(Session, f"{twice} AND NOT trimmed"):
        children = listed(session_handle(view, child) for child in standing(view, parent).away)
        message = f"{session_handle(view, parent)} waits for several child sessions: {children}."
        yield _tangle("children", message, "It resumes when each has had `git oboe complete-child -s NAME`.")
    sql = "SELECT key, depends_on FROM items WHERE depends_on IS NOT NULL AND status NOT IN (?, ?)"
    for cycle in _cycles({key: needs.split() for key, needs in view.query(sql, *CLOSED)}):
        item = view.get(Item, cycle[0])
        if (session := view.get(Session, item.session if item else None)) and not session.trimmed_at:
            name, steps = session_handle(view, session), " -> ".join(map(str, item_handles(view, cycle[:12])))
            message = f"Items of {name} depend on each other, and so count as ready: {steps}."
            yield _tangle("cycle", message, f"Change one with `git oboe update -s {name} ID depends_on IDS`.")
    sql = "SELECT key, needs FROM tickets WHERE finished = 0 AND needs IS NOT NULL"
    for cycle in _cycles({key: json.loads(needs) for key, needs in view.query(sql)}):
        steps = " -> ".join(f"TK-{key}" for key in cycle[:12])
        message = f"Tickets depend on each other, and so count as ready: {steps}."
        yield _tangle("cycle", message, "Change one with `git oboe ticket update ID --depends-on ID`.")
