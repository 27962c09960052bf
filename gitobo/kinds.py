"""Every kind of record. All processes share one index, so each opens the store with all of them."""

from typing import Any

from gitobo.audit.link import LINKS
from gitobo.board.models import AGENTS, MEMORIES, VALUES
from gitobo.board.ticket import TICKETS
from gitobo.sessions.models import ITEMS, SESSIONS
from gitobo.store import Kind
from gitobo.sync.conflict import CONFLICTS
from gitobo.sync.purge.marker import MARKERS

KINDS: tuple[Kind[Any], ...] = (SESSIONS, ITEMS, AGENTS, VALUES, MEMORIES, TICKETS, LINKS, CONFLICTS, MARKERS)
