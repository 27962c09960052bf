"""Sessions and items as replies show them, under oboe-mcp's keys."""

from collections import Counter
from typing import Any

from gitobo.replies import OURS, with_extra, with_ours
from gitobo.sessions.dependencies import open_dependencies
from gitobo.sessions.fields import APPROVAL_FIELDS, DERIVED, ITEM_FIELDS
from gitobo.sessions.handles import item_handle, item_handles, session_handle
from gitobo.sessions.models import ITEM_STATUSES, VERDICTS, Item, Session
from gitobo.sessions.session_status import Standing, children, completed_at, standing
from gitobo.store import Snapshot

Json = dict[str, Any]


def _own_fields(view: Snapshot, item: Item) -> Json:
    """By the names that callers use."""
    values = {name: getattr(item, field.attribute) for name, field in ITEM_FIELDS.items()}
    values |= {"id": item_handle(view, item), "depends_on": item_handles(view, item.depends_on)}
    shown = {
        name: value
        for name, value in values.items()
        if value not in (None, []) or ITEM_FIELDS[name].mark.always_shown
    }
    approval = {
        name: getattr(item.approval, field.attribute, None) for name, field in APPROVAL_FIELDS.items()
    }
    return shown | {"priority_score": item.score} | approval | {"approval_status": item.verdict}


def item_fields(view: Snapshot, item: Item) -> Json:
    """All that a caller can set, with the item's extra keys, as far as no field has the same name."""
    fields = _own_fields(view, item)
    return fields | {name: value for name, value in item.extra.items() if name not in fields}


def stamp_view(item: Item) -> Json:
    if (approval := item.approval) is None:
        return {}
    return {
        "approval_by": approval.by,
        "approval_recorded_at": approval.at,
        "approval_channel": approval.channel,
        "approval_digest": approval.digest,
        "approval_stale": item.is_stale,
    }


def obstacles(view: Snapshot, item: Item) -> Json:
    shown: Json = {}
    if item.hold:
        shown["held_by"] = {"agent": item.hold.agent, "place": item.hold.place, "at": item.hold.at}
    if item.is_open and (waiting := open_dependencies(view, item)):
        shown["waiting_on"] = item_handles(view, waiting)
    return shown


def item_view(view: Snapshot, item: Item) -> Json:
    fields = _own_fields(view, item)
    ours = {
        name.removeprefix(f"{OURS}."): fields.pop(name) for name in [*fields] if name.startswith(f"{OURS}.")
    }
    shown = fields | stamp_view(item) | obstacles(view, item) | {"item_key": item.key}
    # An extra key that has one of our names must not pass for a stamp.
    return with_ours(with_extra(shown, item.extra, reserved=DERIVED), **ours)


def item_brief(view: Snapshot, item: Item) -> Json:
    return {
        "id": item_handle(view, item),
        "title": item.title,
        "category": item.category,
        "status": item.status,
        "priority_score": item.score,
        "approval_status": item.verdict,
        **({"approval_stale": True} if item.is_stale else {}),
        **obstacles(view, item),
    }


def parent_name(view: Snapshot, session: Session) -> str | None:
    parent = view.get(Session, session.parent)
    return session_handle(view, parent) if parent else session.source_links.get("parent_session_file")


def active_child_name(view: Snapshot, now: Standing) -> str | None:
    return session_handle(view, now.active_child) if now.active_child else None


def _family(view: Snapshot, now: Standing) -> Json:
    session = now.session
    item = view.get(Item, session.parent_item)
    known = children(view, session)
    names = {child.name for child in known}
    absent = [name for name in session.source_links.get("child_session_files", []) if name not in names]
    return {
        "parent_session_file": parent_name(view, session),
        "parent_item_id": session.source_links.get("parent_item_id", item and str(item_handle(view, item))),
        "child_session_files": absent + [session_handle(view, child) for child in known],
        "active_child_session": active_child_name(view, now),
    }


def session_view(view: Snapshot, session: Session) -> Json:
    now = standing(view, session)
    fields = {
        "session_file": session_handle(view, session),
        "title": session.title,
        "description": session.description,
        "status": now.status,
        "created": session.created_at,
        "completed_at": completed_at(view, now),
        "cancelled_at": session.cancelled_at,
        "cancel_reason": session.cancel_reason,
        **_family(view, now),
    }
    return with_extra(fields, session.extra)


def session_row(view: Snapshot, session: Session, brief: bool = False) -> Json:
    now = standing(view, session)
    row: Json = {
        "file": session_handle(view, session),
        "title": session.title,
        "status": now.status,
        "open": now.open,
    }
    if brief:
        return row
    return row | {
        **{str(status): now.counts[status] for status in ITEM_STATUSES[:4]},
        "actionable": now.counts["pending"] + now.counts["in_progress"],
        "done": now.closed,
        "created": session.created_at[:10],
        "parent_session_file": parent_name(view, session),
        "active_child_session": active_child_name(view, now),
    }


def status_view(view: Snapshot, session: Session) -> Json:
    now = standing(view, session)
    verdicts = Counter[str](dict.fromkeys(VERDICTS, 0))
    categories: dict[str, Json] = {}
    stale = 0
    sql = "SELECT category, status, verdict, stale, n FROM item_counts WHERE session = ? AND n ORDER BY 1"
    for category, status, verdict, is_stale, number in view.query(sql, session.key):
        verdicts[verdict] += number
        stale += number * is_stale
        counts = categories.setdefault(category, {"total": 0, "completed": 0})
        counts["total"] += number
        counts["completed"] += number * (status == "completed")
    return {
        "session_file": session_handle(view, session),
        "title": session.title,
        "status": now.status,
        "total": now.total,
        **{status: now.counts[status] for status in ITEM_STATUSES},
        "open": now.open,
        "done": now.closed,
        "pct_done": now.closed * 100 // now.total if now.total else 0,
        "approval": dict(verdicts),
        "stale_approvals": stale,
        "categories": categories,
        **_family(view, now),
    }
