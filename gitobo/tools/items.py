"""Tools on the items of a session."""

from contextlib import suppress
from itertools import islice
from typing import Annotated, Any

from pydantic import Field, WithJsonSchema

from gitobo.errors import InvalidInput
from gitobo.json_input import parse_json
from gitobo.replies import with_keys
from gitobo.sessions import queue, views
from gitobo.sessions.checks import is_blank
from gitobo.sessions.edits import cleared, edit, edit_many
from gitobo.sessions.fields import CHECKS
from gitobo.sessions.handles import find_item, item_handle, session_handle
from gitobo.sessions.kinds import ITEMS
from gitobo.sessions.models import FACTORS, ORDER, Item, ItemStatus, Mode, Verdict
from gitobo.sessions.session_status import SessionSummary, summarize
from gitobo.store import Snapshot, Transaction
from gitobo.text import comma_list, counted, one_line, quoted
from gitobo.tools.arguments import (
    Batch,
    InSession,
    ItemId,
    MaybeWord,
    NotBlank,
    OnItem,
    Paged,
    WithAgentName,
    Word,
)
from gitobo.tools.common import damage, item_of, session_of
from gitobo.tools.context import Context
from gitobo.tools.declare import Reply, ok, page, reads, tool, writes

_SHOWN_IDS = 100
_ACTIONS = {action.outcome: action.name for action in ITEMS.actions if action.outcome}


def _describe(tx: Transaction, item: Item, outcome: str) -> None:
    tx.describe(_ACTIONS.get(outcome, "item.update"), f"item {item.id}: {outcome} ({item.title})")


def _progress(summary: SessionSummary, remaining: int) -> Reply:
    return {"completed": summary.closed, "total": summary.total, "remaining": remaining}


class ListItems(Paged, InSession):
    status_filter: Annotated[ItemStatus | None, MaybeWord] = None


@tool("oboe_list_items", read_only=True)
def list_items(context: Context, args: ListItems) -> Reply:
    """List a session's items, highest score first. brief gives only id, title, status and score."""

    def look(view: Snapshot) -> Reply:
        session = session_of(view, args)
        summary, status = summarize(view, session), args.status_filter
        clause = f"WHERE session = ?1 AND (?2 IS NULL OR status = ?2) ORDER BY {ORDER} LIMIT -1 OFFSET ?3"
        show = views.item_brief if args.brief else views.item_view
        rows = (show(view, item) for item in view.select(Item, clause, session.key, status, args.offset))
        head, items = page(context, args, summary.counts[status] if status else summary.total, rows, damage(view))
        return {**head, **damage(view), "items": items}

    return context.read(look)


@reads("oboe_get_item")
def get_item(view: Snapshot, args: OnItem) -> Reply:
    """One whole item."""
    return views.item_view(view, item_of(view, args)[1])


class Next(WithAgentName, InSession):
    mark_in_progress: bool = Field(False, description="Also start it, so that no other agent gets it")
    after: Annotated[ItemId | None, NotBlank] = Field(None, description="Show the item after this one")

    @property
    def only_reads(self) -> bool:
        return not self.mark_in_progress


@tool("oboe_next")
def next_item(context: Context, args: Next) -> Reply:
    """The next item: yours in progress, else the best pending, else deferred. Passes over blocked,
    denied and others' items, and those with open depends_on. A reply with no id says why."""
    if args.mark_in_progress and args.after is not None:
        raise InvalidInput(
            "after only looks ahead, so it cannot go with mark_in_progress.",
            "Look first, then start the item with `git oboe in-progress ID`.",
            "Look first, then start the item with oboe_mark_in_progress.",
        )

    def look(view: Snapshot) -> Reply:
        session = session_of(view, args)
        after = None if args.after is None else find_item(view, session, args.after)
        summary = summarize(view, session)
        if summary.status in ("cancelled", "paused"):
            return _stopped(view, summary)
        item, passed = queue.next_item(view, session, after)
        if item is None:
            return _nothing_next(view, summary, passed, after)
        if isinstance(view, Transaction):
            item = edit(view, session, item, {"status": "in_progress"})
            _describe(view, item, "in_progress")
        return with_keys(
            views.item_view(view, item), progress=_progress(summary, summary.open - summary.counts["blocked"])
        )

    return context.write(look, fetch_first=True) if args.mark_in_progress else context.read(look)


def _stopped(view: Snapshot, summary: SessionSummary) -> Reply:
    name, child = session_handle(view, summary.session), views.active_child_name(view, summary)
    if summary.status == "cancelled":
        return {"status": "cancelled", "message": f"{name} was cancelled, so it offers no work."}
    return {
        "status": "paused",
        "active_child_session": child,
        "message": f"{name} is paused until its child session {child} returns.",
        "action_required": f"Work through {child}, then call oboe_complete_child_session on it.",
    }


def _nothing_next(view: Snapshot, summary: SessionSummary, passed: list[Item], after: Item | None) -> Reply:
    session = summary.session
    if after:
        return {"message": f"No item follows item {one_line(str(item_handle(view, after)))}."}
    if not summary.open:
        reply: Reply = {"message": "Every item is closed." if summary.total else "The session has no items yet."}
        if session.parent and not session.returned:
            reply["action_required"] = "Call oboe_complete_child_session to resume the parent."
        return reply | damage(view)
    blocked = view.select(Item, f"WHERE session = ? AND status = 'blocked' ORDER BY {ORDER}", session.key)
    stuck = [*passed, *islice(blocked, queue.EXPLAINED)]
    return {
        "blocked": summary.counts["blocked"],
        "active_child_session": None,
        "message": f"No item is ready, with {counted(summary.open, 'item')} still open.",
        "action_required": "Wait, or clear what is listed in waiting: unblock, skip, approve or take over.",
        "waiting": [
            {
                "item_id": item_handle(view, item),
                "title": item.title,
                "reason": one_line(queue.obstacle(view, item), 200),
            }
            for item in stuck
        ],
    }


class Mark(WithAgentName, OnItem):
    pass


def _mark(tx: Transaction, args: Mark, status: ItemStatus, /, **fields: Any) -> tuple[Item, SessionSummary, Reply]:
    session, item = item_of(tx, args)
    item = edit(tx, session, item, {"status": status, **fields})
    _describe(tx, item, status)
    return item, summarize(tx, session), ok(status, item_id=args.item_id)


class Start(Mark):
    take_over: bool = Field(False, description="Even if another agent or worktree holds it")


@writes("oboe_mark_in_progress", fetch_first=True)
def mark_in_progress(tx: Transaction, args: Start) -> Reply:
    """Start an item and hold it."""
    tx.takes_over = args.take_over
    item, summary, reply = _mark(tx, args, "in_progress")
    reply |= {"total_in_progress": summary.counts["in_progress"], "session_status": summary.status}
    return reply | views.obstacles(tx, item)


class Complete(Mark):
    resolution: str


@writes("oboe_mark_complete")
def mark_complete(tx: Transaction, args: Complete) -> Reply:
    """Close an item as done, saying what was done."""
    item, summary, reply = _mark(tx, args, "completed", resolution=args.resolution)
    return reply | {"resolution": item.resolution, "progress": _progress(summary, summary.open)}


class Skip(Mark):
    reason: str | None = None


@writes("oboe_mark_skip")
def mark_skip(tx: Transaction, args: Skip) -> Reply:
    """Close an item without doing it."""
    item, summary, reply = _mark(tx, args, "skipped", **({"skip_reason": args.reason} if args.reason else {}))
    return reply | {"reason": item.skip_reason, "total_skipped": summary.counts["skipped"]}


class Defer(Skip):
    deferred_until: Annotated[str | None, NotBlank] = Field(None, description="ISO date; only a hint")


@writes("oboe_mark_deferred")
def mark_deferred(tx: Transaction, args: Defer) -> Reply:
    """Put an item behind the pending ones."""
    given = {"defer_reason": args.reason, "deferred_until": args.deferred_until}
    item, _, reply = _mark(tx, args, "deferred", **{name: text for name, text in given.items() if text})
    return reply | {"reason": item.defer_reason, "deferred_until": item.deferred_until}


class Block(Mark):
    blocker: str


@writes("oboe_mark_blocked")
def mark_blocked(tx: Transaction, args: Block) -> Reply:
    """Take an item out of the queue until its status is changed."""
    item, summary, reply = _mark(tx, args, "blocked", blocker=args.blocker)
    return reply | {
        "blocker": item.blocker,
        "total_blocked": summary.counts["blocked"],
        "session_status": summary.status,
    }


class SetApproval(Mark):
    renamed = {"note": "approval_note"}

    approval_status: Annotated[Verdict, Word]
    approval_mode: Annotated[Mode | None, MaybeWord] = Field(None, description="delayed also defers it")
    approval_note: str | None = None
    lifecycle_status: Annotated[ItemStatus | None, MaybeWord] = Field(
        None, description="skipped, with denied"
    )


@writes("oboe_set_approval")
def set_approval(tx: Transaction, args: SetApproval) -> Reply:
    """Record the user's decision on an item. Editing its text later makes an approval stale."""
    session, item = item_of(tx, args)
    changes: Reply = {
        "approval_status": args.approval_status,
        "approval_mode": args.approval_mode,
        "approval_note": None if is_blank(args.approval_note) else args.approval_note,
    }
    if status := args.lifecycle_status or ("deferred" if args.approval_mode == "delayed" else None):
        changes["status"] = status
    item = edit(tx, session, item, changes)
    _describe(tx, item, args.approval_status)
    fields = views.item_fields(tx, item)
    shown = {
        name: fields[name] for name in ("approval_status", "approval_mode", "approved_at", "approval_note")
    }
    return ok(
        "approval_updated",
        item_id=args.item_id,
        **shown,
        lifecycle_status=item.status,
        **views.stamp_view(item),
    )


class UpdateField(Mark):
    field: str
    value: Annotated[Any, WithJsonSchema({"type": ["string", "number"]})]


def _typed(item: Item, field: str, value: Any) -> Any:
    """Clients and shells send a value as text whatever it is, and some send text as a number."""
    wants_text = (
        field not in (*FACTORS, "depends_on") if field in CHECKS else isinstance(item.extra.get(field), str)
    )
    if wants_text:
        return str(value) if type(value) in (int, float) else value
    if field == "depends_on" and type(value) in (str, int) and not str(value).lstrip().startswith("["):
        return None if is_blank(value) else comma_list(str(value))
    if isinstance(value, str):
        with suppress(InvalidInput):
            value = parse_json(value, "value")
    return value


@writes("oboe_update_field")
def update_field(tx: Transaction, args: UpdateField) -> Reply:
    """Change one field of an item, or one of its extra keys. status=pending reopens or unblocks it.
    depends_on takes ids separated by commas."""
    session, item = item_of(tx, args)
    item = edit(tx, session, item, cleared({args.field: _typed(item, args.field, args.value)}))
    _describe(tx, item, item.status if args.field == "status" else f"{args.field} changed")
    reply: Reply = {"status": "ok", "item_id": args.item_id, "field": args.field}
    reply["new_value"] = views.item_fields(tx, item).get(
        args.field, [] if args.field == "depends_on" else None
    )
    if args.field in FACTORS:
        reply["priority_score"] = item.score
    return reply | ({"approval_stale": True} if item.is_stale else {})


class UpdateItems(WithAgentName, InSession):
    items: Batch = Field(
        description='Each an id and new values: {"id":3,"status":"skipped","skip_reason":"…"}'
    )
    take_over: bool = False


@writes("oboe_update_items")
def update_items(tx: Transaction, args: UpdateItems) -> Reply:
    """Change many items in one commit, all or nothing."""
    if not isinstance(args.items, list):
        raise InvalidInput(f"items must be an array, not {quoted(args.items)}.", 'Give [{"id": 3, …}].')
    session = session_of(tx, args)
    tx.takes_over = args.take_over
    edited = edit_many(tx, session, args.items)
    changed = len(tx.staged(Item))
    tx.describe("items.update", f"{counted(changed, 'item')} updated ({session.title})")
    summary = summarize(tx, session)
    return ok(
        "updated",
        session_file=session_handle(tx, session),
        updated_count=changed,
        stale_approvals=[item_handle(tx, item) for item in edited if item.is_stale][:_SHOWN_IDS],
        session_status=summary.status,
        progress=_progress(summary, summary.open),
    )
