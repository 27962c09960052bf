"""A session from start to end: creating, nesting, completing, cancelling and trimming."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta

from gitobo.errors import InvalidInput, Refused
from gitobo.ids import SessionName
from gitobo.sessions import queries
from gitobo.sessions.edits import edit
from gitobo.sessions.guards import refuse_if_paused
from gitobo.sessions.handles import name_in_use, session_handle
from gitobo.sessions.models import SESSION_NAME, Item, Session
from gitobo.sessions.session_status import session_rows, summarize
from gitobo.store import Transaction
from gitobo.text import counted, quoted


def free_name(taken: Callable[[str], object], moment: datetime) -> str:
    """The name for this second, or for the first later one that is free."""
    while taken(name := f"session_{moment:%Y%m%d_%H%M%S}.json"):
        moment += timedelta(seconds=1)
    return name


def create_session(tx: Transaction, name: str | None, title: str, description: str) -> Session:
    if not name:
        name = free_name(lambda name: queries.name_was_used(tx, name), datetime.now())
    elif not SESSION_NAME.fullmatch(name):
        raise InvalidInput(
            f"{quoted(name)} is not a session name.",
            "Use the form session_YYYYMMDD_HHMMSS.json, or give none.",
        )
    elif name_in_use(tx, name):
        raise Refused(
            f"There is already a session {name}.",
            f"Give no name to get a free one, or add to it with `git oboe merge -s {name} -i FILE`.",
            "Leave out session_file to get a free name, or add to it with oboe_merge_items.",
        )
    title = title if title.strip() else name.removesuffix(".json")
    return tx.put(
        Session(
            key=tx.new_key(),
            name=SessionName(name),
            title=title,
            description=description,
            created_at=tx.now(),
        )
    )


def create_child(
    tx: Transaction, parent: Session, item: Item | None, name: str | None, title: str, description: str
) -> Session:
    if summarize(tx, parent).status == "completed":
        raise Refused(
            f"{parent.name} is completed, so it cannot have a child session.",
            "Start a session of its own with `git oboe create`.",
            "Start a session of its own with oboe_create.",
        )
    child = create_session(tx, name, title, description)
    child = tx.put(child.but(parent=parent.key, parent_item=item.key if item else None))
    if item:
        blocker = {
            "type": "child_session",
            "session_file": child.name,
            "title": child.title,
            "summary": f"Waiting for child session {child.name}",
        }
        edit(tx, parent, item, {"status": "blocked", "blocker": blocker})
    return child


def complete_session(tx: Transaction, session: Session) -> Session:
    summary, name = summarize(tx, session), session_handle(tx, session)
    if session.cancelled:
        raise Refused(
            f"{name} was cancelled, so it cannot be completed.", "Leave it, or start a new session."
        )
    if summary.open:
        raise Refused(
            f"{name} still has {counted(summary.open, 'open item')}.",
            f"Complete or skip them (`git oboe list -s {name}`), or run `git oboe cancel-session -s {name}`.",
            "Complete or skip them, or call oboe_cancel_session.",
        )
    refuse_if_paused(tx, session)
    return session if summary.status == "completed" else tx.put(session.but(closed_at=tx.now()))


def cancel_session(tx: Transaction, session: Session, reason: str) -> Session:
    if not session.cancelled:
        session = session.but(cancelled=True, cancelled_at=tx.now())
    session = tx.put(session.but(cancel_reason=reason) if reason else session)
    if session.parent:
        return _return_to_parent(tx, session, reason or f"Child session {session.name} was cancelled.")
    return session


def complete_child(tx: Transaction, child: Session, resolution: str, cancel: bool) -> Session:
    if child.parent is None:
        name = session_handle(tx, child)
        raise Refused(
            f"{name} is not a child session.",
            f"End it with `git oboe complete-session -s {name}`, or with cancel-session.",
            "End it with oboe_complete_session or oboe_cancel_session.",
        )
    if cancel:
        return cancel_session(tx, child, resolution)
    if child.cancelled:
        raise Refused(f"{child.name} was cancelled.", "Give the disposition cancelled.")
    return _return_to_parent(tx, complete_session(tx, child), resolution)


def _return_to_parent(tx: Transaction, child: Session, resolution: str) -> Session:
    parent, item = tx.get(Session, child.parent), tx.get(Item, child.parent_item)
    if parent and item and item.status == "blocked" and item.awaits == child.name:
        outcome = {"child_session_resolution": resolution} if resolution else {}
        edit(tx, parent, item, {"status": "pending", **outcome})
    return tx.put(child.but(returned=True))


def trim(tx: Transaction, status: str, before: str | None) -> tuple[list[Session], list[Session]]:
    """Hide the sessions of this status created before a stored time. Returns those, and the rest."""
    everything = {row.key: row for row in session_rows(tx)}
    chosen = {
        key
        for key, row in everything.items()
        if status in ("any", row.status) and (before is None or row.created < before)
    }
    # A parent that stays must keep the child that it waits for, or nothing could resume it.
    awaited = defaultdict(list)
    for row in everything.values():
        if row.awaited:
            awaited[row.parent].append(row.key)
    staying = [key for key in everything if key not in chosen]
    while staying:
        if everything[key := staying.pop()].status == "paused":
            needed = chosen.intersection(awaited[key])
            chosen -= needed
            staying.extend(needed)
    sessions = [session for key in everything if (session := tx.get(Session, key))]
    trimmed = [tx.put(session.but(trimmed_at=tx.now())) for session in sessions if session.key in chosen]
    return trimmed, [session for session in sessions if session.key not in chosen]
