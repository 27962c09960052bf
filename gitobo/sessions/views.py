"""Sessions and items as replies show them, under oboe-mcp's keys."""

from collections import Counter
from typing import Any, NotRequired, TypedDict, cast

from gitobo.code.locations import location_of
from gitobo.ids import AgentName, Key
from gitobo.replies import OURS, Reply, with_extra, with_ours
from gitobo.sessions import queries
from gitobo.sessions.dependencies import open_dependencies
from gitobo.sessions.fields import APPROVAL_FIELDS, DERIVED, ITEM_FIELDS
from gitobo.sessions.findings import finding_view
from gitobo.sessions.handles import item_handle, item_handles, session_handle
from gitobo.sessions.models import VERDICTS, Comment, Item, ItemStatus, Mode, Session, SessionStatus, Verdict
from gitobo.sessions.privacy import is_private
from gitobo.sessions.revisions import revision
from gitobo.sessions.session_status import SessionSummary, completed_at, summarize
from gitobo.store import Snapshot


class StampView(TypedDict, total=False):
    """Who gave the verdict, when and how. An item that never had one has none of these keys."""

    approval_by: AgentName | None
    approval_recorded_at: str | None
    approval_channel: str
    approval_digest: str
    approval_stale: bool


class VerdictView(StampView):
    approval_status: Verdict
    approval_mode: Mode | None
    approval_note: str | None
    lifecycle_status: ItemStatus


class HoldView(TypedDict):
    agent: AgentName | None
    place: str
    at: str


class Obstacles(TypedDict, total=False):
    held_by: HoldView
    waiting_on: list[int | str]


class ItemBrief(Reply, Obstacles):
    id: int | str
    title: str
    category: str
    status: ItemStatus
    priority_score: int
    approval_status: Verdict
    approval_stale: NotRequired[bool]


class ItemView(Reply, StampView, Obstacles):
    """An item as a reply shows it, beside the caller's own keys.

    A new field goes under `oboe`, and so needs no key here.
    """

    id: int | str
    title: str
    category: str
    description: str
    urgency: int
    importance: int
    effort: int
    dependencies: int
    depends_on: NotRequired[list[int | str]]
    status: ItemStatus
    resolution: str | None
    skip_reason: str | None
    defer_reason: NotRequired[str]
    deferred_until: NotRequired[str]
    blocker: dict[str, Any] | None
    blocked_at: str | None
    child_session_resolution: NotRequired[str]
    priority_score: int
    approval_status: Verdict
    approval_mode: Mode | None
    approval_note: str | None
    approved_at: str | None
    item_key: Key


def _own_fields(view: Snapshot, item: Item) -> dict[str, Any]:
    """By the names that callers use."""
    values = {name: getattr(item, field.attribute) for name, field in ITEM_FIELDS.items()}
    values |= {"id": item_handle(view, item), "depends_on": item_handles(view, item.depends_on)}
    values[f"{OURS}.private"] = is_private(view, item) or None
    shown = {
        name: value
        for name, value in values.items()
        if value not in (None, []) or ITEM_FIELDS[name].mark.always_shown
    }
    approval = {
        name: getattr(item.approval, field.attribute, None) for name, field in APPROVAL_FIELDS.items()
    }
    return shown | {"priority_score": item.score} | approval | {"approval_status": item.verdict}


def item_fields(view: Snapshot, item: Item) -> dict[str, Any]:
    """All that a caller can set, with the item's extra keys, as far as no field has the same name."""
    fields = _own_fields(view, item)
    return fields | {name: value for name, value in item.extra.items() if name not in fields}


def stamp_view(item: Item) -> StampView:
    if (approval := item.approval) is None:
        return {}
    return {
        "approval_by": approval.by,
        "approval_recorded_at": approval.at,
        "approval_channel": approval.channel,
        "approval_digest": approval.digest,
        "approval_stale": item.is_stale,
    }


def verdict_view(item: Item) -> VerdictView:
    return {
        "approval_status": item.verdict,
        "approval_mode": item.approval.mode if item.approval else None,
        "approval_note": item.approval.note if item.approval else None,
        "lifecycle_status": item.status,
        **stamp_view(item),
    }


def obstacles(view: Snapshot, item: Item) -> Obstacles:
    shown: Obstacles = {}
    if item.hold:
        shown["held_by"] = {"agent": item.hold.agent, "place": item.hold.place, "at": item.hold.at}
    if item.is_open and (waiting := open_dependencies(view, item)):
        shown["waiting_on"] = item_handles(view, waiting)
    return shown


class CommentView(TypedDict):
    by: AgentName
    at: str
    channel: str
    text: str
    requests_changes: bool


def comment_view(comment: Comment) -> CommentView:
    return {
        "by": comment.by,
        "at": comment.at,
        "channel": comment.channel,
        "text": comment.text,
        "requests_changes": comment.requests_changes,
    }


def _location(view: Snapshot, item: Item) -> dict[str, Any]:
    location = location_of(view, item)
    return {"location": location.view()} if location else {}


def item_view(view: Snapshot, item: Item) -> ItemView:
    fields = _own_fields(view, item)
    ours = {
        name.removeprefix(f"{OURS}."): fields.pop(name) for name in [*fields] if name.startswith(f"{OURS}.")
    }
    if comments := item.standing_comments:
        ours["comments"] = [comment_view(comment) for comment in comments]
    if request := item.change_request:
        ours["changes_requested"] = request.text
    ours |= _location(view, item)
    ours |= finding_view(view, item)
    shown = cast(ItemView, {**fields, **stamp_view(item), **obstacles(view, item), "item_key": item.key})
    # An extra key that has one of our names must not pass for a stamp.
    return with_ours(with_extra(shown, item.extra, reserved=DERIVED), **ours)


def item_with_revision(view: Snapshot, item: Item) -> ItemView:
    """The item's view, with what has changed since its text was last judged.

    That takes a read of the history, so lists leave it out.
    """
    shown, changes = item_view(view, item), revision(view, item)
    return with_ours(shown, revision=changes.marked()) if changes else shown


def item_brief(view: Snapshot, item: Item) -> ItemBrief:
    brief: ItemBrief = {
        "id": item_handle(view, item),
        "title": item.title,
        "category": item.category,
        "status": item.status,
        "priority_score": item.score,
        "approval_status": item.verdict,
    }
    if item.is_stale:
        brief["approval_stale"] = True
    shown: ItemBrief = {**brief, **obstacles(view, item)}
    absent = {"absent_since": item.finding.absent_since} if item.finding and item.is_absent else {}
    return with_ours(shown, **_location(view, item), **absent)


class Family(Reply):
    parent_session_file: str | None
    parent_item_id: int | str | None
    child_session_files: list[str]
    active_child_session: str | None


class SessionView(Family):
    """An imported session's own keys stand beside these."""

    session_file: str
    title: str
    description: str
    status: SessionStatus
    created: str
    completed_at: str | None
    cancelled_at: str | None
    cancel_reason: str | None


class SessionBrief(TypedDict):
    file: str
    title: str
    status: SessionStatus
    open: int


class OpenCounts(TypedDict):
    pending: int
    in_progress: int
    deferred: int
    blocked: int


class ListedSession(SessionBrief, OpenCounts):
    actionable: int
    done: int
    created: str
    parent_session_file: str | None
    active_child_session: str | None


class CategoryCounts(TypedDict):
    total: int
    completed: int


class StatusView(OpenCounts, Family):
    session_file: str
    title: str
    status: SessionStatus
    total: int
    completed: int
    skipped: int
    open: int
    done: int
    pct_done: int
    approval: dict[str, int]
    stale_approvals: int
    categories: dict[str, CategoryCounts]


def parent_name(view: Snapshot, session: Session) -> str | None:
    parent = view.get(Session, session.parent)
    return session_handle(view, parent) if parent else session.source_links.get("parent_session_file")


def active_child_name(view: Snapshot, summary: SessionSummary) -> str | None:
    return session_handle(view, summary.active_child) if summary.active_child else None


def _family(view: Snapshot, summary: SessionSummary) -> Family:
    session = summary.session
    item = view.get(Item, session.parent_item)
    known = queries.children(view, session)
    names = {child.name for child in known}
    absent = [name for name in session.source_links.get("child_session_files", []) if name not in names]
    return {
        "parent_session_file": parent_name(view, session),
        "parent_item_id": session.source_links.get("parent_item_id", item and str(item_handle(view, item))),
        "child_session_files": absent + [session_handle(view, child) for child in known],
        "active_child_session": active_child_name(view, summary),
    }


def _open_counts(summary: SessionSummary) -> OpenCounts:
    counts = summary.counts
    return {
        "pending": counts["pending"],
        "in_progress": counts["in_progress"],
        "deferred": counts["deferred"],
        "blocked": counts["blocked"],
    }


def session_view(view: Snapshot, session: Session) -> SessionView:
    summary = summarize(view, session)
    fields: SessionView = {
        "session_file": session_handle(view, session),
        "title": session.title,
        "description": session.description,
        "status": summary.status,
        "created": session.created_at,
        "completed_at": completed_at(view, summary),
        "cancelled_at": session.cancelled_at,
        "cancel_reason": session.cancel_reason,
        **_family(view, summary),
    }
    return with_ours(with_extra(fields, session.extra), private=is_private(view, session))


def session_brief(view: Snapshot, summary: SessionSummary) -> SessionBrief:
    return {
        "file": session_handle(view, summary.session),
        "title": summary.session.title,
        "status": summary.status,
        "open": summary.open,
    }


def listed_session(view: Snapshot, summary: SessionSummary) -> ListedSession:
    return {
        **session_brief(view, summary),
        **_open_counts(summary),
        "actionable": summary.counts["pending"] + summary.counts["in_progress"],
        "done": summary.closed,
        "created": summary.session.created_at[:10],
        "parent_session_file": parent_name(view, summary.session),
        "active_child_session": active_child_name(view, summary),
    }


def status_view(view: Snapshot, session: Session) -> StatusView:
    summary = summarize(view, session)
    verdicts = Counter[str](dict.fromkeys(VERDICTS, 0))
    categories: dict[str, CategoryCounts] = {}
    stale = 0
    for category, status, verdict, is_stale, number in queries.item_counts(view, session):
        verdicts[verdict] += number
        stale += number * is_stale
        counts = categories.setdefault(category, {"total": 0, "completed": 0})
        counts["total"] += number
        counts["completed"] += number * (status == "completed")
    return {
        "session_file": session_handle(view, session),
        "title": session.title,
        "status": summary.status,
        "total": summary.total,
        **_open_counts(summary),
        "completed": summary.counts["completed"],
        "skipped": summary.counts["skipped"],
        "open": summary.open,
        "done": summary.closed,
        "pct_done": summary.closed * 100 // summary.total if summary.total else 0,
        "approval": dict(verdicts),
        "stale_approvals": stale,
        "categories": categories,
        **_family(view, summary),
    }
