"""The id and title by which the log, a conflict or a purge names a record to its reader."""

from typing import TypedDict

from gitobo.board.models import Agent, Memory, Value
from gitobo.board.ticket import Ticket
from gitobo.sessions.handles import item_handle, session_handle
from gitobo.sessions.models import Item, Session
from gitobo.signoff.record import Signoff
from gitobo.store import Record, Snapshot
from gitobo.text import one_line

_VALUE_WIDTH = 200


class RecordNames(TypedDict, total=False):
    session_file: str | None
    item_id: int | str
    id: str
    title: str


def record_names(view: Snapshot, record: Record | None) -> RecordNames:
    if isinstance(record, Session):
        return {"session_file": session_handle(view, record), "title": record.title}
    if isinstance(record, Item):
        session = view.get(Session, record.session)
        return {
            "session_file": session_handle(view, session) if session else None,
            "item_id": item_handle(view, record),
            "title": record.title,
        }
    if isinstance(record, Ticket):
        return {"id": record.id, "title": record.title}
    if isinstance(record, Memory):
        return {"id": record.key, "title": record.shown_title}
    if isinstance(record, Signoff):
        return {"id": record.key, "title": record.title}
    if isinstance(record, Value):
        return {"id": record.name, "title": one_line(record.value, _VALUE_WIDTH)}
    return {"id": record.name} if isinstance(record, Agent) else {}
