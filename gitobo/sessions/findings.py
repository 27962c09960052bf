"""The reply keys of an item that a scanner reported: since when it is absent, and any earlier denial."""

from typing import TypedDict

from gitobo.ids import AgentName, Key
from gitobo.sessions.handles import item_handle, session_handle
from gitobo.sessions.models import CARRIED, Item, Session
from gitobo.store import Snapshot


class EarlierDenialView(TypedDict):
    """The denial of the same finding in an earlier session. It is read from that item on every call."""

    session_file: str
    id: int | str
    item_key: Key
    by: AgentName | None
    at: str | None
    channel: str
    note: str | None
    # This item's denial is that one. If not, the code has changed, or someone has decided anew.
    carried: bool


class FindingView(TypedDict, total=False):
    absent_since: str
    earlier_denial: EarlierDenialView


def finding_view(view: Snapshot, item: Item) -> FindingView:
    shown: FindingView = {}
    if item.finding is None:
        return shown
    if item.finding.absent_since:
        shown["absent_since"] = item.finding.absent_since
    earlier = view.get(Item, item.finding.earlier_denial)
    if earlier and earlier.approval and earlier.verdict == "denied":
        session = view.get(Session, earlier.session)
        shown["earlier_denial"] = {
            "session_file": session_handle(view, session) if session else earlier.session,
            "id": item_handle(view, earlier),
            "item_key": earlier.key,
            "by": earlier.approval.by,
            "at": earlier.approval.at,
            "channel": earlier.approval.channel,
            "note": earlier.approval.note,
            "carried": item.approval is not None and item.approval.channel == CARRIED,
        }
    return shown
