"""Tools on the items of a session."""

from contextlib import suppress
from typing import Annotated, Any, Literal, NotRequired, TypedDict, cast

from pydantic import Field, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypeIs

from gitobo.code import wording
from gitobo.code.locations import located_ahead, location_of
from gitobo.errors import InvalidInput
from gitobo.json_input import parse_json
from gitobo.policy import is_a_persons
from gitobo.replies import R, Reply, with_keys, with_ours, with_warnings
from gitobo.sessions import checks, holds, queries, queue, views
from gitobo.sessions.checks import is_blank
from gitobo.sessions.edits import cleared, edit, edit_many
from gitobo.sessions.fields import CHECKS, TAGS
from gitobo.sessions.handles import find_item, item_handle, session_handle
from gitobo.sessions.kinds import ITEMS
from gitobo.sessions.models import FACTORS, ITEM_STATUSES, Item, ItemStatus, Mode, SessionStatus, Verdict
from gitobo.sessions.session_status import SessionSummary, summarize
from gitobo.store import Snapshot, Transaction
from gitobo.text import comma_list, counted, one_line, quoted
from gitobo.times import local_minute, now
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
    moment,
)
from gitobo.tools.common import damage, item_of, session_of
from gitobo.tools.context import Context
from gitobo.tools.declare import Done, Ok, Page, done, page, reads, tool, writes

_SHOWN_IDS = 100
_ACTIONS = {action.outcome: action.name for action in ITEMS.actions if action.outcome}


def _describe(tx: Transaction, item: Item, outcome: str) -> None:
    tx.describe(_ACTIONS.get(outcome, "item.update"), f"item {item.id}: {outcome} ({item.title})")


class Progress(TypedDict):
    completed: int
    total: int
    remaining: int


def _progress(summary: SessionSummary, remaining: int) -> Progress:
    return {"completed": summary.closed, "total": summary.total, "remaining": remaining}


class ListItems(Paged, InSession):
    status_filter: Annotated[ItemStatus | None, MaybeWord] = None
    # A filter. Agents have oboe_search for that, so their catalog leaves it out.
    where: SkipJsonSchema[str] = ""


class ItemList(Page):
    items: list[views.ItemView | views.ItemBrief]


@tool("oboe_list_items", read_only=True)
def list_items(context: Context, args: ListItems) -> ItemList:
    """List a session's items, highest score first. brief gives only id, title, status and score."""

    def look(view: Snapshot) -> ItemList:
        session = session_of(view, args)
        summary, status = summarize(view, session), args.status_filter
        total = summary.counts[status] if status else summary.total
        found = queries.by_score(view, session, [status] if status else ITEM_STATUSES, offset=args.offset)
        if args.where:
            from gitobo.search.filters import parse_filter
            from gitobo.search.matches import Matches, in_sessions

            terms = (*parse_filter(args.where), *parse_filter(f"status:{status}" if status else ""))
            keys = Matches(view, terms).of_kind("item", in_sessions(session)).keys()
            total, found = len(keys), filter(None, (view.get(Item, key) for key in keys[args.offset :]))
        found = located_ahead(view, found)
        rows = (views.item_brief(view, item) if args.brief else views.item_view(view, item) for item in found)
        head, items = page(context, args, total, rows, damage(view))
        return {**head, **damage(view), "items": items}

    return context.read(look)


@reads("oboe_get_item")
def get_item(view: Snapshot, args: OnItem) -> views.ItemView:
    """One whole item."""
    return views.item_with_revision(view, item_of(view, args)[1])


class Next(WithAgentName, InSession):
    mark_in_progress: bool = Field(False, description="Also start it, so that no other agent gets it")
    after: Annotated[ItemId | None, NotBlank] = Field(None, description="Show the item after this one")

    @property
    def only_reads(self) -> bool:
        return not self.mark_in_progress


class NextItem(views.ItemView):
    progress: Progress


class WaitingItem(TypedDict):
    item_id: int | str
    title: str
    reason: str


class NoNextItem(Reply):
    message: str
    status: NotRequired[Literal["cancelled", "paused"]]
    action_required: NotRequired[str]
    active_child_session: NotRequired[str | None]
    blocked: NotRequired[int]
    waiting: NotRequired[list[WaitingItem]]


def is_item(reply: NextItem | NoNextItem) -> TypeIs[NextItem]:
    return "id" in reply


@tool("oboe_next")
def next_item(context: Context, args: Next) -> NextItem | NoNextItem:
    """The next item: yours in progress, else the best pending, else deferred. Passes over blocked,
    denied and others' items, and those with open depends_on. A reply with no id says why."""
    if args.mark_in_progress and args.after is not None:
        raise InvalidInput(
            "after only looks ahead, so it cannot go with mark_in_progress.",
            "Look first, then start the item with `git oboe in-progress ID`.",
            "Look first, then start the item with oboe_mark_in_progress.",
        )

    def look(view: Snapshot) -> NextItem | NoNextItem:
        session = session_of(view, args)
        after = None if args.after is None else find_item(view, session, args.after)
        summary = summarize(view, session)
        if summary.status in ("cancelled", "paused"):
            return _stopped(view, summary)
        item, passed = queue.next_item(view, session, after)
        if item is None:
            return _with_abandoned(view, _nothing_next(view, summary, passed, after), passed)
        if isinstance(view, Transaction):
            item = edit(view, session, item, {"status": "in_progress"})
            _describe(view, item, "in_progress")
        progress = _progress(summary, summary.open - summary.counts["blocked"])
        reply = cast(NextItem, with_keys(views.item_view(view, item), progress=progress))
        reply = with_warnings(reply, _about_code(view, item))
        return _with_abandoned(view, reply, passed)

    return context.write(look, fetch_first=True) if args.mark_in_progress else context.read(look)


def _with_abandoned(view: Snapshot, reply: R, passed: list[Item]) -> R:
    """Add to a reply the items in progress that were passed over only because their holder has gone."""
    left = [item for item in passed if item.verdict != "denied" and holds.is_abandoned(view, item.hold)]
    way = "`git oboe in-progress --take-over ID`"
    way = way if view.caller.via == "cli" else "oboe_mark_in_progress with take_over=true"
    warnings = [
        f"{item.label} ({one_line(item.title, 80)}) was left half done by {holds.holder(view, item.hold)}, "
        f"who seems to have gone. To finish it, use {way}."
        for item in left
        if item.hold
    ]
    return with_warnings(with_ours(reply, abandoned=[item_handle(view, item) for item in left]), warnings)


def _about_code(view: Snapshot, item: Item) -> list[str]:
    location = location_of(view, item)
    if location is None or not location.is_stale:
        return []
    place = wording.place(location.view())
    what = f"is gone from {place}" if location.state == "gone" else f"has changed, and is now at {place}"
    return [f"The code that this item is about {what}. The item may no longer apply."]


def _stopped(view: Snapshot, summary: SessionSummary) -> NoNextItem:
    name, child = session_handle(view, summary.session), views.active_child_name(view, summary)
    if summary.status == "cancelled":
        return {"status": "cancelled", "message": f"{name} was cancelled, so it offers no work."}
    return {
        "status": "paused",
        "active_child_session": child,
        "message": f"{name} is paused until its child session {child} returns.",
        "action_required": f"Work through {child}, then call oboe_complete_child_session on it.",
    }


def _nothing_next(
    view: Snapshot, summary: SessionSummary, passed: list[Item], after: Item | None
) -> NoNextItem:
    session = summary.session
    if after:
        return {"message": f"No item follows item {one_line(str(item_handle(view, after)))}."}
    if not summary.open:
        reply: NoNextItem = {
            "message": "Every item is closed." if summary.total else "The session has no items yet."
        }
        if session.parent and not session.returned:
            reply["action_required"] = "Call oboe_complete_child_session to resume the parent."
        return {**reply, **damage(view)}
    stuck = [*passed, *queries.by_score(view, session, ["blocked"], queue.EXPLAINED)]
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


class MarkItem(WithAgentName, OnItem):
    pass


class Marked(Done):
    item_id: int | str


def _mark(
    tx: Transaction, args: MarkItem, status: ItemStatus, /, **fields: Any
) -> tuple[Item, SessionSummary, Marked]:
    session, item = item_of(tx, args)
    item = edit(tx, session, item, {"status": status, **fields})
    _describe(tx, item, status)
    return item, summarize(tx, session), {**done(status), "item_id": args.item_id}


class Start(MarkItem):
    take_over: bool = Field(False, description="Even if another agent or worktree holds it")


class Started(Marked, views.Obstacles):
    total_in_progress: int
    session_status: SessionStatus


@writes("oboe_mark_in_progress", fetch_first=True)
def mark_in_progress(tx: Transaction, args: Start) -> Started:
    """Start an item and hold it."""
    tx.takes_over = args.take_over
    item, summary, reply = _mark(tx, args, "in_progress")
    return {
        **reply,
        "total_in_progress": summary.counts["in_progress"],
        "session_status": summary.status,
        **views.obstacles(tx, item),
    }


class Complete(MarkItem):
    resolution: str


class Completed(Marked):
    resolution: str | None
    progress: Progress


@writes("oboe_mark_complete")
def mark_complete(tx: Transaction, args: Complete) -> Completed:
    """Close an item as done, saying what was done."""
    item, summary, reply = _mark(tx, args, "completed", resolution=args.resolution)
    return {**reply, "resolution": item.resolution, "progress": _progress(summary, summary.open)}


class Skip(MarkItem):
    reason: str | None = None


class Skipped(Marked):
    reason: str | None
    total_skipped: int


@writes("oboe_mark_skip")
def mark_skip(tx: Transaction, args: Skip) -> Skipped:
    """Close an item without doing it."""
    item, summary, reply = _mark(tx, args, "skipped", **({"skip_reason": args.reason} if args.reason else {}))
    return {**reply, "reason": item.skip_reason, "total_skipped": summary.counts["skipped"]}


class Defer(Skip):
    deferred_until: Annotated[str | None, NotBlank] = Field(None, description="ISO date; only a hint")


class Deferred(Marked):
    reason: str | None
    deferred_until: str | None


def _later_date(text: str | None) -> str | None:
    """An ISO date stays as it is written. Any other is read as git would, and must then lie ahead."""
    with suppress(ValueError):
        return text and checks.time(text)
    if (date := moment("deferred_until", text)) and date <= now():
        raise InvalidInput(
            f"deferred_until cannot be {quoted(text)}: as git reads dates, that is {local_minute(date)}.",
            "Name the day, as in 2027-03-01 or 1 March 2027.",
        )
    return date


@writes("oboe_mark_deferred")
def mark_deferred(tx: Transaction, args: Defer) -> Deferred:
    """Put an item behind the pending ones."""
    given = {"defer_reason": args.reason, "deferred_until": _later_date(args.deferred_until)}
    item, _, reply = _mark(tx, args, "deferred", **{name: text for name, text in given.items() if text})
    return {**reply, "reason": item.defer_reason, "deferred_until": item.deferred_until}


class Block(MarkItem):
    blocker: str


class Blocked(Marked):
    blocker: dict[str, Any] | None
    total_blocked: int
    session_status: SessionStatus


@writes("oboe_mark_blocked")
def mark_blocked(tx: Transaction, args: Block) -> Blocked:
    """Take an item out of the queue until its status is changed."""
    item, summary, reply = _mark(tx, args, "blocked", blocker=args.blocker)
    return {
        **reply,
        "blocker": item.blocker,
        "total_blocked": summary.counts["blocked"],
        "session_status": summary.status,
    }


class SetApproval(MarkItem):
    renamed = {"note": "approval_note"}

    approval_status: Annotated[Verdict, Word]
    approval_mode: Annotated[Mode | None, MaybeWord] = Field(None, description="delayed also defers it")
    approval_note: str | None = None
    lifecycle_status: Annotated[ItemStatus | None, MaybeWord] = Field(
        None, description="skipped, with denied"
    )


class ApprovalUpdated(Marked, views.VerdictView):
    approved_at: str | None


@writes("oboe_set_approval")
def set_approval(tx: Transaction, args: SetApproval) -> ApprovalUpdated:
    """Record the user's decision on an item. Editing its text later makes an approval stale."""
    session, item = item_of(tx, args)
    changes: dict[str, str | None] = {
        "approval_status": args.approval_status,
        "approval_mode": args.approval_mode,
    }
    # As in oboe-mcp, each call replaces the note. Only a person's note outlasts a repeat of their verdict.
    if args.approval_note is not None or not (item.approval and is_a_persons(item.approval.channel)):
        changes["approval_note"] = None if is_blank(args.approval_note) else args.approval_note
    if status := args.lifecycle_status or ("deferred" if args.approval_mode == "delayed" else None):
        changes["status"] = status
    item = edit(tx, session, item, changes)
    _describe(tx, item, args.approval_status)
    return {
        **done("approval_updated"),
        "item_id": args.item_id,
        "approved_at": item.approval.approved_at if item.approval else None,
        **views.verdict_view(item),
    }


class UpdateField(MarkItem):
    field: str
    value: Annotated[Any, WithJsonSchema({"type": "string"})]


def _typed(item: Item, field: str, value: Any) -> Any:
    """Convert a value to its field's type. Clients and shells send numbers as text, and some the reverse."""
    is_list = field in ("depends_on", TAGS)
    is_text = not (is_list or field in FACTORS) if field in CHECKS else isinstance(item.extra.get(field), str)
    if is_text:
        return str(value) if type(value) in (int, float) else value
    if is_list and type(value) in (str, int) and not str(value).lstrip().startswith("["):
        return None if is_blank(value) else comma_list(str(value))
    if isinstance(value, str):
        with suppress(InvalidInput):
            value = parse_json(value, "value")
    return value


class FieldUpdated(Ok):
    item_id: int | str
    field: str
    new_value: Any
    priority_score: NotRequired[int]
    approval_stale: NotRequired[bool]


@writes("oboe_update_field")
def update_field(tx: Transaction, args: UpdateField) -> FieldUpdated:
    """Change one field of an item, or one of its extra keys. status=pending reopens or unblocks it.
    depends_on takes ids separated by commas."""
    session, item = item_of(tx, args)
    item = edit(tx, session, item, cleared({args.field: _typed(item, args.field, args.value)}))
    _describe(tx, item, item.status if args.field == "status" else f"{args.field} changed")
    value = views.item_fields(tx, item).get(args.field, [] if args.field in ("depends_on", TAGS) else None)
    reply: FieldUpdated = {"status": "ok", "item_id": args.item_id, "field": args.field, "new_value": value}
    if args.field in FACTORS:
        reply["priority_score"] = item.score
    if item.is_stale:
        reply["approval_stale"] = True
    return reply


class UpdateItems(WithAgentName, InSession):
    items: Batch = Field(
        description='Each an id and new values: {"id":3,"status":"skipped","skip_reason":"…"}'
    )
    take_over: bool = False


class ItemsUpdated(Done):
    session_file: str
    updated_count: int
    stale_approvals: list[int | str]
    session_status: SessionStatus
    progress: Progress


@writes("oboe_update_items")
def update_items(tx: Transaction, args: UpdateItems) -> ItemsUpdated:
    """Change many items in one commit, all or nothing."""
    if not isinstance(args.items, list):
        raise InvalidInput(f"items must be an array, not {quoted(args.items)}.", 'Give [{"id": 3, …}].')
    session = session_of(tx, args)
    tx.takes_over = args.take_over
    edited = edit_many(tx, session, args.items).items
    changed = len(tx.staged(Item))
    tx.describe("items.update", f"{counted(changed, 'item')} updated ({session.title})")
    summary = summarize(tx, session)
    return {
        **done("updated"),
        "session_file": session_handle(tx, session),
        "updated_count": changed,
        "stale_approvals": [item_handle(tx, item) for item in edited if item.is_stale][:_SHOWN_IDS],
        "session_status": summary.status,
        "progress": _progress(summary, summary.open),
    }
