"""One record as the context shows it: what sort of knowledge it is, who said it, and where it applies."""

from typing import Literal, NamedTuple, NotRequired, TypedDict, cast

from gitobo.board.models import Memory
from gitobo.board.ticket import Ticket
from gitobo.code.anchor import CodeLocation, LocationView
from gitobo.context.held_work import Tie
from gitobo.ids import Key
from gitobo.sessions import holds
from gitobo.sessions.handles import item_handle, session_handle
from gitobo.sessions.models import Hold, Item, Session
from gitobo.store import Snapshot
from gitobo.text import one_line

# In the order of their use to someone who is about to change the code.
Topic = Literal["held", "denied", "warning", "decision", "open", "memory", "approved", "closed"]

_TITLE_WIDTH, _NOTE_WIDTH = 200, 500
_MEMORY_TOPICS: dict[str, Topic] = {"warning": "warning", "blocker": "warning", "decision": "decision"}


class Known(NamedTuple):
    record: Item | Ticket | Memory
    topic: Topic
    location: CodeLocation
    tie: Tie


class _Facts(TypedDict):
    kind: Literal["item", "ticket", "memory"]
    key: Key
    id: int | str
    session_file: NotRequired[str]
    title: str
    topic: Topic
    tie: Tie
    # An item's or a ticket's status, or a memory's type.
    status: str
    # The holder, whoever gave the verdict, or else the author.
    by: str | None
    at: str | None
    # The reason for a verdict, the outcome of the work, or what the memory says.
    note: str | None


class Entry(_Facts, LocationView):
    pass


def _may_be_anothers(view: Snapshot, hold: Hold | None) -> bool:
    """A hook has no name, so it cannot tell its own agent's work from another's in the same worktree."""
    return holds.is_anothers(view, hold) or bool(hold and hold.agent and not view.caller.agent)


def topic_of(view: Snapshot, record: Item | Ticket | Memory) -> Topic | None:
    """None for a record that has been put away: archived, retracted, trimmed or cancelled."""
    if isinstance(record, Memory):
        is_over = record.archived or record.retracted_by or record.resolved
        return None if is_over else _MEMORY_TOPICS.get(record.type, "memory")
    if isinstance(record, Ticket):
        if record.is_finished:
            return "approved" if record.status == "closed" else "closed"
        return "held" if record.status == "claimed" and _may_be_anothers(view, record.hold) else "open"
    session = view.get(Session, record.session)
    if session is None or session.trimmed_at:
        return None
    if record.verdict == "denied":
        return "denied"
    if not record.is_open:
        is_approved = record.status == "completed" and record.verdict == "approved" and not record.is_stale
        return "approved" if is_approved else "closed"
    if session.cancelled:
        return None
    return "held" if _may_be_anothers(view, record.hold) else "open"


class _Said(NamedTuple):
    by: str | None = None
    at: str | None = None
    note: str | None = None


def _said(view: Snapshot, record: Item | Ticket | Memory, topic: Topic) -> _Said:
    if isinstance(record, Memory):
        return _Said(
            record.agent, record.created_at, record.content if record.content != record.title else None
        )
    if topic == "held" and record.hold:
        last = record.notes[-1].text if isinstance(record, Ticket) and record.notes else None
        return _Said(holds.holder(view, record.hold), record.hold.at, last)
    if isinstance(record, Ticket):
        if record.ended:
            return _Said(record.ended.by, record.ended.at, record.ended.reason)
        review, submission = record.latest_review, record.latest_submission
        if review and topic == "approved":
            return _Said(review.by, review.at, submission.summary if submission else review.notes)
        return _Said(record.created_by, record.created_at)
    outcome = record.resolution or record.skip_reason
    if record.approval and topic in ("denied", "approved"):
        notes = (record.approval.note, outcome) if topic == "denied" else (outcome, record.approval.note)
        return _Said(record.approval.by, record.approval.at, notes[0] or notes[1])
    return _Said(None, record.closed_at, outcome)


def entry(view: Snapshot, known: Known) -> Entry:
    record, said = known.record, _said(view, known.record, known.topic)
    facts: _Facts = {
        "kind": "memory",
        "key": record.key,
        "id": record.key,
        "title": one_line(record.title, _TITLE_WIDTH),
        "topic": known.topic,
        "tie": known.tie,
        "status": record.type if isinstance(record, Memory) else record.status,
        "by": said.by,
        "at": said.at,
        "note": one_line(said.note, _NOTE_WIDTH) if said.note else None,
    }
    if isinstance(record, Ticket):
        facts |= {"kind": "ticket", "id": record.id, "status": record.shown_status}
    elif isinstance(record, Item):
        facts |= {"kind": "item", "id": item_handle(view, record)}
        if session := view.get(Session, record.session):
            facts["session_file"] = session_handle(view, session)
    return cast(Entry, {**facts, **known.location.view()})
