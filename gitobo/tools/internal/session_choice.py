"""The sessions that a command may mean when it names none."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from gitobo.errors import Ambiguous, NotFound
from gitobo.sessions import session_status
from gitobo.sessions.handles import find_item, find_session, item_by_prefix, session_handle
from gitobo.sessions.models import Session
from gitobo.store import Snapshot
from gitobo.sync.notices import sync_notes
from gitobo.tools.arguments import session_name
from gitobo.tools.context import Context


class SessionChoice(NamedTuple):
    name: str
    title: str


def _candidates(context: Context, find: Callable[[Snapshot], list[Session]]) -> list[SessionChoice]:
    return context.read(
        lambda view: [SessionChoice(session_handle(view, each), each.title) for each in find(view)]
    )


def live_sessions(context: Context) -> list[SessionChoice]:
    return _candidates(context, session_status.live_sessions)


def awaited_children(context: Context) -> list[SessionChoice]:
    return _candidates(context, session_status.awaited_children)


def session_by_item_key(context: Context, text: str) -> str | None:
    """The session of the item whose key starts with this text."""

    def look(view: Snapshot) -> str | None:
        item = item_by_prefix(view, text)
        session = view.get(Session, item.session) if item else None
        return session_handle(view, session) if session else None

    return context.read(look)


def names_an_item(context: Context, session_file: str, text: str) -> bool:
    """Whether a word on the command line is an id in this session, or the start of any item's key."""

    def look(view: Snapshot) -> bool:
        session = find_session(view, session_name(session_file))
        try:
            return bool(item_by_prefix(view, text) or find_item(view, session, text))
        except Ambiguous:
            return True
        except NotFound:
            return False

    return context.read(look)


@dataclass(frozen=True)
class NoLiveSession:
    """What may explain that no session is under way. `latest` is the newest one's name and status."""

    latest: tuple[str, str] | None
    damaged: list[str]
    sync_notes: list[str]


def why_none_is_live(context: Context) -> NoLiveSession:
    def look(view: Snapshot) -> NoLiveSession:
        rows = session_status.session_rows(view)
        session = view.get(Session, rows[-1].key) if rows else None
        latest = (session_handle(view, session), rows[-1].status) if session else None
        return NoLiveSession(latest, list(view.damaged()), sync_notes(view))

    return context.read(look)
