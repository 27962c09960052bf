"""Agents, memories and tickets as objects in a reply, under On Board's keys."""

import re
from typing import Any

from gitobo.board import queue
from gitobo.board.models import Memory
from gitobo.board.presence import Presence
from gitobo.board.ticket import Submission, Ticket
from gitobo.replies import with_extra
from gitobo.sessions.handles import item_handle, session_handle
from gitobo.sessions.models import Item, Session
from gitobo.store import Snapshot
from gitobo.text import one_line
from gitobo.times import parse_time

Json = dict[str, Any]

_COMMIT = re.compile("[0-9a-f]{40}")
_MEMORY_ALWAYS = ("content", "tags", "related_files", "related_tickets", "priority", "pinned", "created_at")
_MEMORY_WHEN_SET = (
    *("pinned_summary", "unpinned_by", "unpinned_at", "unpin_reason"),
    *("retracts", "retracted_by", "retracted_at", "archived"),
)
_TICKET_TEXT = (
    *("description", "target_url", "scope", "required_fields", "forbidden"),
    *("selector_hints", "tags", "related_files"),
)


def agent_view(each: Presence) -> Json:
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


def memory_brief(memory: Memory) -> Json:
    return {
        "id": memory.key,
        "agent_name": memory.agent,
        "memory_type": memory.type,
        "title": memory.shown_title,
    }


def _timestamp(stored: str) -> float | None:
    try:
        return parse_time(stored).timestamp()
    except ValueError:
        return None


def memory_view(memory: Memory) -> Json:
    fields = vars(memory)
    shown = {
        **memory_brief(memory),
        **{name: fields[name] for name in _MEMORY_ALWAYS},
        "timestamp": _timestamp(memory.created_at),
        **{name: fields[name] for name in _MEMORY_WHEN_SET if fields[name]},
    }
    return with_extra(shown, memory.extra)


def diff_command(submission: Submission) -> str | None:
    """The command that shows a submission's commits. Stored text gets into it only as a commit id."""
    base, commit = submission.base or "", submission.commit or ""
    if not _COMMIT.fullmatch(commit) or base == commit:
        return None
    return f"git diff {base[:10]}...{commit[:10]}" if _COMMIT.fullmatch(base) else f"git log -p {commit[:10]}"


def submission_view(submission: Submission) -> Json:
    return submission.model_dump() | {"diff_command": diff_command(submission)}


def ticket_row(view: Snapshot, ticket: Ticket, waits: queue.Waits | None = None, brief: bool = False) -> Json:
    row = {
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
        "waiting_on": (waits or queue.Waits(view)).of(ticket),
    }
    return row if brief else row | {"description_preview": one_line(ticket.description, 160)}


def _rounds(ticket: Ticket) -> list[Json]:
    """Each submission with its reviews. An imported review may have lost its submission."""
    by_id: dict[str, Json] = {
        each.id: {"submission": submission_view(each), "reviews": []} for each in ticket.submissions
    }
    for review in ticket.reviews:
        home = by_id.setdefault(review.submission or review.id, {"submission": None, "reviews": []})
        home["reviews"].append(review.model_dump())
    return list(by_id.values())


def item_link(view: Snapshot, ticket: Ticket) -> Json | None:
    item = view.get(Item, ticket.from_item)
    session = view.get(Session, item.session) if item else None
    if item is None or session is None:
        return None
    return {
        "session_file": session_handle(view, session),
        "item_id": item_handle(view, item),
        "status": item.status,
    }


def ticket_view(view: Snapshot, ticket: Ticket) -> Json:
    return {
        **ticket_row(view, ticket, brief=True),
        **{name: getattr(ticket, name) for name in _TICKET_TEXT},
        "created_at": ticket.created_at,
        "claimed_at": ticket.hold and ticket.hold.at,
        "depends_on": [f"TK-{key}" for key in ticket.depends_on],
        "from_item": item_link(view, ticket),
        "rounds": _rounds(ticket),
        "notes": [note.model_dump() for note in ticket.notes],
        "ended": ticket.ended and ticket.ended.model_dump(),
        "extra": ticket.extra,
    }
