"""The tool that shows the progress of every open session."""

from gitobo.replies import Reply
from gitobo.sessions import views
from gitobo.sessions.models import Session
from gitobo.sessions.session_status import rows_under_way
from gitobo.store import Snapshot
from gitobo.sync.notices import WithSyncStatus, sync_status
from gitobo.tools.arguments import InRepository
from gitobo.tools.common import damage
from gitobo.tools.declare import reads


class OpenSessions(WithSyncStatus, Reply):
    sessions: list[views.StatusView]


@reads("oboe_status")
def open_sessions(view: Snapshot, args: InRepository) -> OpenSessions:
    """The counts of each session that is active or paused, oldest first."""
    keys = (row.key for row in rows_under_way(view))
    sessions = [views.status_view(view, session) for key in keys if (session := view.get(Session, key))]
    return {**damage(view), **sync_status(view), "sessions": sessions}
