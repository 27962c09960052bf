"""The titles, names and notes of records as reports show them, with private records' text withheld.

All stored text that a report, an annotation or a comment shows goes through this module.
"""

from collections.abc import Iterable
from typing import NamedTuple, TypedDict

from gitobo.board.ticket import Ticket
from gitobo.gate.sources import Sources
from gitobo.gate.verdicts import stored_verdict
from gitobo.ids import Key
from gitobo.links.linking import Work
from gitobo.sessions.handles import item_handle, session_handle
from gitobo.sessions.models import Item, Session
from gitobo.sessions.privacy import is_private
from gitobo.store import Record
from gitobo.text import one_line

_PRIVATE = "(private)"


class WorkText(NamedTuple):
    """The stored text of an item or a ticket that a report may show.

    `outcome` says how it was finished or why it was set aside, and `note` came with its verdict.
    """

    title: str
    description: str
    outcome: str | None
    note: str | None


def is_withheld(sources: Sources, record: Record) -> bool:
    return not sources.shows_private and any(is_private(view, record) for view in sources.views)


def text_of(sources: Sources, work: Work) -> WorkText:
    if is_withheld(sources, work):
        return WorkText(_PRIVATE, "", None, None)
    if isinstance(work, Ticket):
        outcome = work.latest_submission.summary if work.latest_submission else None
        outcome = (work.ended.reason if work.ended else None) or outcome
    else:
        outcome = work.resolution or work.skip_reason or work.defer_reason
    return WorkText(work.title, work.description, outcome or None, stored_verdict(work).note)


def session_title(sources: Sources, key: Key) -> str:
    session = sources.get(Session, key)
    if session is None:
        return ""
    return _PRIVATE if is_withheld(sources, session) else session.title


def session_name(sources: Sources, key: Key) -> str:
    session = sources.get(Session, key)
    return session_handle(sources.ours, session) if session else key


def name_of(sources: Sources, work: Work, *, with_session: bool = False) -> str:
    """The name of an item or a ticket in a report.

    Every session has an item 1, so a report on several sessions passes `with_session`.
    """
    if isinstance(work, Ticket):
        return work.id
    if is_withheld(sources, work):  # its id is the caller's text too
        return f"Item {work.key}"
    name = f"Item {one_line(str(item_handle(sources.ours, work)), 40)}"
    return f"{name} of {one_line(session_name(sources, work.session), 60)}" if with_session else name


class NamedWork(TypedDict):
    kind: str
    key: Key
    name: str


def rename_by_session(sources: Sources, listed: Iterable[NamedWork]) -> None:
    """Add its session to the name of each listed item, if they come from more than one."""
    items = [(each, item) for each in listed if (item := sources.get(Item, each["key"]))]
    if len({item.session for _, item in items}) > 1:
        for each, item in items:
            each["name"] = name_of(sources, item, with_session=True)
