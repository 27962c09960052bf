"""Agents, memories and tickets as replies show them, under On Board's keys."""

import re
from typing import Any, Literal, NotRequired, TypedDict, cast

from gitobo.board import queue
from gitobo.board.models import Memory
from gitobo.board.presence import AgentStatus, Presence
from gitobo.board.ticket import Priority, Submission, Ticket
from gitobo.code.anchor import Anchored
from gitobo.code.locations import is_stale, locations_of
from gitobo.ids import CommitId, Key
from gitobo.replies import R, Reply, with_extra, with_ours
from gitobo.sessions.handles import item_handle, session_handle
from gitobo.sessions.models import Item, ItemStatus, Session
from gitobo.sessions.privacy import is_private
from gitobo.store import Snapshot
from gitobo.text import one_line
from gitobo.times import parse_time

_COMMIT = re.compile("[0-9a-f]{40}")
_PREVIEW_WIDTH = 160


class AgentView(Reply):
    agent_name: str
    agent_role: str
    agent_platform: str
    task_focus: str
    status: AgentStatus
    joined_at: str
    last_seen: str
    in_this_clone: bool


def agent_view(each: Presence) -> AgentView:
    agent = each.agent
    return {
        "agent_name": agent.name,
        "agent_role": agent.role,
        "agent_platform": agent.platform,
        "task_focus": agent.focus,
        "status": each.status,
        "joined_at": agent.joined_at,
        "last_seen": each.seen,
        "in_this_clone": each.is_here,
    }


class MemoryBrief(Reply):
    id: Key
    agent_name: str
    memory_type: str
    title: str


class _MemoryKeysWhenSet(TypedDict, total=False):
    pinned_summary: str
    unpinned_by: str
    unpinned_at: str
    unpin_reason: str
    retracts: Key
    retracted_by: Key
    retracted_at: str
    archived: bool


class MemoryView(MemoryBrief, _MemoryKeysWhenSet):
    """An imported memory's own keys stand beside these."""

    content: str
    tags: list[str]
    related_files: list[str]
    related_tickets: list[str]
    priority: int
    pinned: bool
    created_at: str
    timestamp: float | None


def _with_locations(view: Snapshot, record: Anchored, shown: R) -> R:
    return with_ours(shown, locations=[each.view() for each in locations_of(view, record)])


def _with_staleness(view: Snapshot, memory: Memory, shown: R) -> R:
    return with_ours(shown, stale=is_stale(view, memory))


def _heading(memory: Memory) -> MemoryBrief:
    return {
        "id": memory.key,
        "agent_name": memory.agent,
        "memory_type": memory.type,
        "title": memory.shown_title,
    }


def memory_brief(view: Snapshot, memory: Memory) -> MemoryBrief:
    return _with_staleness(view, memory, _heading(memory))


def _timestamp(stored: str) -> float | None:
    try:
        return parse_time(stored).timestamp()
    except ValueError:
        return None


def memory_view(view: Snapshot, memory: Memory) -> MemoryView:
    when_set = {
        name: value for name in _MemoryKeysWhenSet.__annotations__ if (value := getattr(memory, name))
    }
    shown: MemoryView = {
        **_heading(memory),
        "content": memory.content,
        "tags": memory.tags,
        "related_files": memory.related_files,
        "related_tickets": memory.related_tickets,
        "priority": memory.priority,
        "pinned": memory.pinned,
        "created_at": memory.created_at,
        "timestamp": _timestamp(memory.created_at),
        **cast(_MemoryKeysWhenSet, when_set),
    }
    return _with_staleness(view, memory, _with_locations(view, memory, with_extra(shown, memory.extra)))


class SubmissionView(TypedDict):
    id: str
    by: str
    at: str
    summary: str
    notes: str
    files_changed: list[str]
    place: str
    branch: str | None
    base: CommitId | None
    commit: CommitId | None
    uncommitted: int
    diff_command: str | None


def diff_command(submission: Submission) -> str | None:
    """The command that shows a submission's commits. Only valid commit ids are ever put into it."""
    base, commit = submission.base or "", submission.commit or ""
    if not _COMMIT.fullmatch(commit) or base == commit:
        return None
    return f"git diff {base[:10]}...{commit[:10]}" if _COMMIT.fullmatch(base) else f"git log -p {commit[:10]}"


def review_command(view: Snapshot, ticket: Ticket) -> str:
    """What a person runs to approve this ticket as the policy asks."""
    sign = "--sign " if view.policy.approval == "signed" else ""
    return f"git oboe ticket review {sign}{ticket.id} approve Approved"


def submission_view(submission: Submission) -> SubmissionView:
    return cast(SubmissionView, submission.model_dump() | {"diff_command": diff_command(submission)})


class TicketRow(Reply):
    id: str
    title: str
    status: str
    priority: Priority
    created_by: str
    assigned_to: str | None
    claimed_by: str | None
    holder_absent: bool
    provisional: bool
    rejection_count: int
    self_reviewed: bool
    waiting_on: list[str]
    description_preview: NotRequired[str]


def ticket_row(
    view: Snapshot, ticket: Ticket, waits: queue.TicketDependencies | None = None, brief: bool = False
) -> TicketRow:
    row: TicketRow = {
        "id": ticket.id,
        "title": ticket.title,
        "status": ticket.shown_status,
        "priority": ticket.priority,
        "created_by": ticket.created_by,
        "assigned_to": ticket.assigned_to,
        "claimed_by": ticket.holder,
        "holder_absent": queue.is_stranded(view, ticket),
        "provisional": ticket.status == "claimed" and bool(ticket.hold and ticket.hold.provisional),
        "rejection_count": ticket.rejections,
        "self_reviewed": ticket.self_reviewed,
        "waiting_on": (waits or queue.TicketDependencies(view)).of(ticket),
    }
    if not brief:
        row["description_preview"] = one_line(ticket.description, _PREVIEW_WIDTH)
    return row


class ReviewView(TypedDict):
    id: str
    submission: str | None
    verdict: Literal["approved", "rejected"]
    by: str
    at: str
    notes: str
    fix_instructions: str
    self_reviewed: bool
    channel: str
    digest: str
    signature: str | None


class Round(TypedDict):
    """A submission with its reviews. An imported review may have no submission."""

    submission: SubmissionView | None
    reviews: list[ReviewView]


def _rounds(ticket: Ticket) -> list[Round]:
    by_id: dict[str, Round] = {
        each.id: {"submission": submission_view(each), "reviews": []} for each in ticket.submissions
    }
    for review in ticket.reviews:
        reviewed = by_id.setdefault(review.submission or review.id, {"submission": None, "reviews": []})
        reviewed["reviews"].append(cast(ReviewView, review.model_dump()))
    return list(by_id.values())


class ItemLink(TypedDict):
    session_file: str
    item_id: int | str
    status: ItemStatus


def item_link(view: Snapshot, ticket: Ticket) -> ItemLink | None:
    """The session item that a ticket was made from."""
    item = view.get(Item, ticket.from_item)
    session = view.get(Session, item.session) if item else None
    if item is None or session is None:
        return None
    return {
        "session_file": session_handle(view, session),
        "item_id": item_handle(view, item),
        "status": item.status,
    }


class NoteView(TypedDict):
    id: str
    by: str
    at: str
    text: str


class EndingView(TypedDict):
    by: str
    at: str
    reason: str


class TicketView(TicketRow):
    private: bool
    description: str
    target_url: str
    scope: str
    required_fields: list[str]
    forbidden: list[str]
    selector_hints: list[str]
    tags: list[str]
    related_files: list[str]
    created_at: str
    claimed_at: str | None
    depends_on: list[str]
    from_item: ItemLink | None
    rounds: list[Round]
    notes: list[NoteView]
    ended: EndingView | None
    # An imported ticket's own keys.
    extra: dict[str, Any]


def ticket_view(view: Snapshot, ticket: Ticket) -> TicketView:
    shown: TicketView = {
        **ticket_row(view, ticket, brief=True),
        "private": is_private(view, ticket),
        "description": ticket.description,
        "target_url": ticket.target_url,
        "scope": ticket.scope,
        "required_fields": ticket.required_fields,
        "forbidden": ticket.forbidden,
        "selector_hints": ticket.selector_hints,
        "tags": ticket.tags,
        "related_files": ticket.related_files,
        "created_at": ticket.created_at,
        "claimed_at": ticket.hold.at if ticket.hold else None,
        "depends_on": [f"TK-{key}" for key in ticket.depends_on],
        "from_item": item_link(view, ticket),
        "rounds": _rounds(ticket),
        "notes": [cast(NoteView, note.model_dump()) for note in ticket.notes],
        "ended": cast(EndingView, ticket.ended.model_dump()) if ticket.ended else None,
        "extra": ticket.extra,
    }
    return _with_locations(view, ticket, shown)


class LinkedRecords(Reply):
    tickets: list[TicketRow]
    memories: list[MemoryBrief]
    files: list[str]
    tags: list[str]
