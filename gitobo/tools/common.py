"""What the session and item tools share."""

from gitobo.replies import Reply
from gitobo.sessions.handles import find_item, find_session
from gitobo.sessions.models import Item, Session
from gitobo.store import Snapshot
from gitobo.tools.arguments import InSession, OnItem, session_name

_SHOWN_DAMAGE = 10


def session_of(view: Snapshot, args: InSession) -> Session:
    return find_session(view, session_name(args.session_file))


def item_of(view: Snapshot, args: OnItem) -> tuple[Session, Item]:
    session = session_of(view, args)
    return session, find_item(view, session, args.item_id)


def damage(view: Snapshot) -> Reply:
    """The `unreadable` key for a list's reply, which names the damaged records that the list leaves out."""
    paths = list(view.damaged())
    return {"unreadable": paths[:_SHOWN_DAMAGE]} if paths else {}
