"""The list of all kinds of record, with which every process opens the store, since they share one index."""

from typing import Any

from gitobo.board.kinds import AGENTS, MEMORIES, TICKETS, VALUES
from gitobo.links.kinds import LINKS
from gitobo.sessions.kinds import ITEMS, SESSIONS
from gitobo.signoff.kinds import SIGNOFFS
from gitobo.store import Kind
from gitobo.sync.conflict import CONFLICTS
from gitobo.sync.purge.marker import MARKERS

KINDS: tuple[Kind[Any], ...] = (
    SESSIONS,
    ITEMS,
    AGENTS,
    VALUES,
    MEMORIES,
    TICKETS,
    LINKS,
    CONFLICTS,
    MARKERS,
    SIGNOFFS,
)
KIND_OF = {kind.model.folder: kind for kind in KINDS}
