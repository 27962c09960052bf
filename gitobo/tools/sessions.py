"""Tools on whole sessions."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from gitobo.errors import InvalidInput
from gitobo.importers.sarif.counts import ScanCounts
from gitobo.json_input import read_json
from gitobo.sessions import lifecycle, views
from gitobo.sessions.handles import find_item, find_session, session_handle
from gitobo.sessions.models import UNDER_WAY, Item, Session, SessionStatus
from gitobo.sessions.new_items import add_items, draft_items
from gitobo.sessions.session_status import rows_under_way, session_rows, summarize
from gitobo.store import Redactor, Snapshot, Transaction
from gitobo.sync.notices import WithSyncStatus, sync_status
from gitobo.text import counted, quoted
from gitobo.times import parse_time
from gitobo.tools.arguments import (
    Batch,
    InRepository,
    InSession,
    ItemId,
    MaybeWord,
    NotBlank,
    Paged,
    WithAgentName,
    Word,
    moment,
    session_name,
)
from gitobo.tools.common import damage, session_of
from gitobo.tools.context import CallOrigin, Context
from gitobo.tools.declare import Done, Page, done, page, reads, tool, writes

_SHOWN_IDS = 100


class WithItems(WithAgentName):
    items: Batch = None
    input_file: str | None = Field(None, description="A JSON file of items, or SARIF, instead of items")


def _read_batch(
    context: Context, args: WithItems, close_fixed: bool = False
) -> Callable[[Transaction, Session], tuple[list[Item], ScanCounts]]:
    """Read and check the batch now, outside the writers' queue.

    Returns the function that adds it, and gives the added items and any more keys for the reply.
    """
    given, source = args.items, "items"
    if args.input_file:
        if given:
            raise InvalidInput("Both items and input_file were given.", "Give one of them.")
        given, source = read_json(context.folder() / args.input_file), args.input_file
    if isinstance(given, dict) and "runs" in given:
        from gitobo.importers.sarif.rescan import add_scan
        from gitobo.importers.sarif.scan import read_scan

        repo = context.store().repo
        scan = read_scan(given, repo.root, source, Redactor.of(repo))
        return lambda tx, session: add_scan(tx, session, scan, close_fixed=close_fixed)
    if close_fixed:
        raise InvalidInput(
            "Only a SARIF scan can say which findings are fixed.", "Give a scan, or close nothing."
        )
    if not isinstance(given, list) and (given is not None or args.input_file):
        raise InvalidInput(
            f"{source} must be a JSON array of items or a SARIF log, not {quoted(given)}.",
            'Give an array such as [{"title": "…"}]. To read a session file, use `git oboe import`.',
        )
    plain = draft_items(given or [])
    return lambda tx, session: (add_items(tx, session, plain), {})


class NewSession(WithItems):
    renamed = {"session_filename": "session_file"}

    title: str
    description: str = ""
    session_file: str | None = Field(
        None, description="session_YYYYMMDD_HHMMSS.json; default: from the clock"
    )
    private: bool = False

    @property
    def origin(self) -> CallOrigin:
        return self.origin_of(self.session_file)

    @property
    def name(self) -> str | None:
        return session_name(self.session_file) if self.session_file else None


class SessionCreated(ScanCounts):
    session_file: str
    path: str
    title: str
    items_created: int
    status: SessionStatus


@tool("oboe_create")
def create(context: Context, args: NewSession) -> SessionCreated:
    """Start a review session: a queue ordered by urgency + importance + (6 - effort) + dependencies.
    Item keys, all optional: id, title, category, description, those four factors (0-5),
    depends_on (ids to close first), status, file and line (its code). Other keys are kept."""
    add = _read_batch(context, args)

    def change(tx: Transaction) -> SessionCreated:
        session = lifecycle.create_session(tx, args.name, args.title, args.description)
        session = tx.put(session.but(private=args.private))
        added, more = add(tx, session)
        tx.describe(
            "session.create", f"session: created with {counted(len(added), 'item')} ({session.title})"
        )
        return {
            "session_file": session.name,
            "path": str(tx.root / ".github" / "oboe_sessions" / session.name),
            "title": session.title,
            "items_created": len(added),
            "status": summarize(tx, session).status,
            **more,
        }

    return context.write(change)


class MergeItems(WithItems, InSession):
    close_fixed: bool = Field(False, description="Close the findings that the scan no longer has")


class SessionChanged(Done):
    session_file: str
    session_status: SessionStatus


class ItemsMerged(SessionChanged, ScanCounts):
    merged_count: int
    item_ids: list[int | str]
    total_items: int


@tool("oboe_merge_items")
def merge_items(context: Context, args: MergeItems) -> ItemsMerged:
    """Add items to a session, as in oboe_create. A SARIF scan adds only new findings,
    marks those that are gone and reopens those that are back."""
    if args.items is None and not args.input_file:
        raise InvalidInput("items is required.", "Give items, or input_file.")
    add = _read_batch(context, args, args.close_fixed)

    def change(tx: Transaction) -> ItemsMerged:
        session = session_of(tx, args)
        added, more = add(tx, session)
        what = f"{counted(len(added), 'item')} added"
        if changed := len(tx.staged(Item)) - len(added):
            tx.describe(
                "session.rescan", f"session: rescanned, {what}, {changed:,} changed ({session.title})"
            )
        else:
            tx.describe("session.merge", f"session: {what} ({session.title})")
        summary = summarize(tx, session)
        return {
            **done("merged"),
            "session_file": session_handle(tx, session),
            "merged_count": len(added),
            "item_ids": [item.id for item in added[:_SHOWN_IDS]],
            "total_items": summary.total,
            "session_status": summary.status,
            **more,
        }

    return context.write(change)


class ListSessions(Paged, InRepository):
    status_filter: Annotated[Literal[SessionStatus, "incomplete"] | None, MaybeWord] = None


class SessionList(Page, WithSyncStatus):
    sessions: list[views.SessionBrief | views.ListedSession]


@tool("oboe_list_sessions", read_only=True)
def list_sessions(context: Context, args: ListSessions) -> SessionList:
    """List sessions, oldest first. Look for an incomplete one before creating another."""

    def look(view: Snapshot) -> SessionList:
        wanted = args.status_filter
        among = rows_under_way(view) if wanted in (*UNDER_WAY, "incomplete") else session_rows(view)
        keys = [
            each.key
            for each in among
            if wanted in (None, each.status) or (wanted == "incomplete" and each.open)
        ]
        sessions = (view.get(Session, key) for key in keys[args.offset :])
        show = views.session_brief if args.brief else views.listed_session
        rows = (show(view, summarize(view, session)) for session in sessions if session)
        damaged, sync = damage(view), sync_status(view)
        head, shown = page(context, args, len(keys), rows, {**damaged, **sync})
        return {**head, **damaged, **sync, "sessions": shown}

    return context.read(look)


@reads("oboe_get_session")
def get_session(view: Snapshot, args: InSession) -> views.SessionView:
    """A session's title, description, status, times, parent and children."""
    return views.session_view(view, session_of(view, args))


class Status(views.StatusView, WithSyncStatus):
    pass


@reads("oboe_session_status")
def session_status(view: Snapshot, args: InSession) -> Status:
    """A session's counts by status, approval and category."""
    return {**views.status_view(view, session_of(view, args)), **damage(view), **sync_status(view)}


class CompleteSession(WithAgentName, InSession):
    pass


class SessionCompleted(SessionChanged):
    completed: int
    skipped: int
    total: int


@writes("oboe_complete_session")
def complete_session(tx: Transaction, args: CompleteSession) -> SessionCompleted:
    """Confirm that a session is finished. Refused while an item is open."""
    session = lifecycle.complete_session(tx, session_of(tx, args))
    tx.describe("session.complete", f"session: completed ({session.title})")
    summary = summarize(tx, session)
    return {
        **done("session_completed"),
        "session_file": session_handle(tx, session),
        "session_status": summary.status,
        "completed": summary.counts["completed"],
        "skipped": summary.counts["skipped"],
        "total": summary.total,
    }


class CancelSession(WithAgentName, InSession):
    cancel_reason: str = ""


class SessionCancelled(SessionChanged):
    open_items_remaining: int
    cancel_reason: str


@writes("oboe_cancel_session", destructive=True)
def cancel_session(tx: Transaction, args: CancelSession) -> SessionCancelled:
    """Abandon a session for good, leaving its items as they are. A child's parent resumes."""
    session = lifecycle.cancel_session(tx, session_of(tx, args), args.cancel_reason)
    tx.describe("session.cancel", f"session: cancelled ({session.title})")
    summary = summarize(tx, session)
    return {
        **done("session_cancelled"),
        "session_file": session_handle(tx, session),
        "session_status": summary.status,
        "open_items_remaining": summary.open,
        "cancel_reason": session.cancel_reason or "",
    }


class NewChild(NewSession):
    parent_session_file: str
    parent_item_id: Annotated[ItemId | None, NotBlank] = Field(
        None, description="Blocked until the child returns"
    )

    @property
    def origin(self) -> CallOrigin:
        return self.origin_of(self.parent_session_file)


class ChildCreated(Done, ScanCounts):
    parent_session_file: str
    parent_status: SessionStatus
    parent_item_id: int | str | None
    child_session_file: str
    child_status: SessionStatus
    items_created: int


@tool("oboe_create_child_session")
def create_child_session(context: Context, args: NewChild) -> ChildCreated:
    """Open a session for a detour. The parent is paused until oboe_complete_child_session."""
    add = _read_batch(context, args)

    def change(tx: Transaction) -> ChildCreated:
        parent = find_session(tx, session_name(args.parent_session_file))
        item = None if args.parent_item_id is None else find_item(tx, parent, args.parent_item_id)
        child = lifecycle.create_child(tx, parent, item, args.name, args.title, args.description)
        child = tx.put(child.but(private=args.private))
        added, more = add(tx, child)
        tx.describe(
            "child.create", f"child session: created with {counted(len(added), 'item')} ({child.title})"
        )
        return {
            **done("child_created"),
            "parent_session_file": session_handle(tx, parent),
            "parent_status": summarize(tx, parent).status,
            "parent_item_id": args.parent_item_id,
            "child_session_file": child.name,
            "child_status": summarize(tx, child).status,
            "items_created": len(added),
            **more,
        }

    return context.write(change)


class CompleteChild(WithAgentName):
    child_session_file: str
    resolution: str = Field("", description="The outcome, noted on the parent's item")
    disposition: Annotated[Literal["completed", "cancelled"], Word] = "completed"

    @property
    def origin(self) -> CallOrigin:
        return self.origin_of(self.child_session_file)


class ChildEnded(Done):
    child_session_file: str
    child_status: SessionStatus
    parent_session_file: str | None
    parent_status: SessionStatus | None
    active_child_session: str | None


@writes("oboe_complete_child_session")
def complete_child_session(tx: Transaction, args: CompleteChild) -> ChildEnded:
    """End a child session and resume its parent. Unless cancelled, every item must be closed."""
    child = find_session(tx, session_name(args.child_session_file))
    child = lifecycle.complete_child(tx, child, args.resolution, cancel=args.disposition == "cancelled")
    action = "child.cancel" if child.cancelled else "child.complete"
    tx.describe(action, f"child session: {args.disposition} ({child.title})")
    parent = tx.get(Session, child.parent)
    above = summarize(tx, parent) if parent else None
    return {
        **done(f"child_{args.disposition}"),
        "child_session_file": session_handle(tx, child),
        "child_status": summarize(tx, child).status,
        "parent_session_file": views.parent_name(tx, child),
        "parent_status": above.status if above else None,
        "active_child_session": views.active_child_name(tx, above) if above else None,
    }


class TrimSessions(WithAgentName):
    before: str | None = Field(None, description="Only those created before this date or time")
    status_filter: Annotated[Literal[SessionStatus, "any"], Word] = "completed"
    dry_run: bool = False


class SessionsTrimmed(Done):
    dry_run: bool
    total_deleted: int
    total_retained: int
    total_rejected: int
    deleted: list[str]
    retained: list[str]
    rejected: list[str]


def _exact_moment(text: str | None) -> str | None:
    """oboe-mcp refuses a relative date here, such as "last week", and so does the tool that replaces it."""
    if text and text.strip().lower() not in ("", "now"):
        try:
            parse_time(text)
        except ValueError:
            raise InvalidInput(
                f"before must be a date, a time or now, not {quoted(text)}.",
                "Write it as 2027-03-01 or 2027-03-01T09:30+01:00. Without an offset it is local.",
            ) from None
    return moment("before", text)


@tool("oboe_trim_sessions", destructive=True)
def trim_sessions(context: Context, args: TrimSessions) -> SessionsTrimmed:
    """Remove old sessions from every list. They stay in the history."""
    before = _exact_moment(args.before)

    def change(tx: Transaction) -> SessionsTrimmed:
        trimmed, kept = lifecycle.trim(tx, args.status_filter, before)
        tx.describe("session.trim", f"trim: {counted(len(trimmed), 'session')}")
        return {
            **done("dry_run" if args.dry_run else "trimmed"),
            "dry_run": args.dry_run,
            "total_deleted": len(trimmed),
            "total_retained": len(kept),
            "total_rejected": 0,
            "deleted": [session_handle(tx, session) for session in trimmed],
            "retained": [session_handle(tx, session) for session in kept],
            "rejected": [],
        }

    return context.write(change, dry_run=args.dry_run)
