"""The rules for changing items and sessions. The store applies them to every new write, whatever made it."""

from gitobo.errors import Refused
from gitobo.policy import POLICY_FILE, is_a_persons, strength
from gitobo.sessions import dependencies, holds
from gitobo.sessions.approvals import approve_command, channel_of, require_approval
from gitobo.sessions.handles import item_operands, session_handle
from gitobo.sessions.models import Item, Session
from gitobo.sessions.session_status import summarize
from gitobo.store import Snapshot, Transaction
from gitobo.text import one_line

_DOING = {"in_progress": "started", "completed": "completed"}


def guard_item(before: Item | None, after: Item, tx: Transaction) -> None:
    if (session := tx.get(Session, after.session)) is None:
        return
    guard_privacy(after.label, before is not None and before.private, after.private, tx)
    if before:
        _keep_hold(tx, session, before, after)
        _keep_blocker(tx, before, after)
    _refuse_borrowed_approval(tx, before, after)
    if after.status != (before and before.status) and after.status in _DOING:
        _judge_work(tx, session, after)
        _warn_of_objections(tx, before, after)
    if after.depends_on != (before.depends_on if before else []):
        dependencies.refuse_cycles(tx, session)


def guard_privacy(label: str, was_private: bool, is_private: bool, tx: Transaction) -> None:
    if was_private and not is_private and not is_a_persons(channel_of(tx)):
        raise Refused(
            f"{label} is private, and only a person may make it public.",
            "A person can run `git oboe private --off` on it at a terminal.",
        )
    remote = tx.setting("oboe.remote")
    if is_private and not was_private and remote and not tx.setting("oboe.url"):
        warning = (
            f"Private records go with the rest of the state to {remote}, and its readers can read them. "
            "To keep the state elsewhere, run `git oboe sync --url URL` before any other sync."
        )
        tx.warnings += [] if warning in tx.warnings else [warning]


def _keep_hold(tx: Transaction, session: Session, before: Item, after: Item) -> None:
    is_taken = after.hold is not None and not holds.is_anothers(tx, after.hold)
    if before.hold and is_taken and not tx.takes_over and holds.is_anothers(tx, before.hold):
        command = f"git oboe in-progress --take-over {item_operands(tx, session, before)}"
        raise Refused(
            f"{before.label} is held by {holds.holder(tx, before.hold)}, since {before.hold.at}.",
            f"Pick another, or take it with `{command}`.",
            "Call oboe_next for another, or oboe_mark_in_progress with take_over=true.",
        )


def _keep_blocker(tx: Transaction, before: Item, after: Item) -> None:
    """Refuse to block an item on a second ticket or child session.

    Whichever of the two ended first would unblock the item while the other still needed it.
    """
    if before.awaits and after.awaits not in (None, before.awaits):
        raise Refused(
            f"{before.label} is already waiting for {one_line(before.awaits, 80)}.",
            "Finish or cancel that first.",
        )


def _refuse_borrowed_approval(tx: Transaction, before: Item | None, after: Item) -> None:
    """Refuse a new approval that claims a stronger channel than the caller's own."""
    is_new = after.verdict == "approved" != (before and before.verdict)
    if after.approval and is_new and strength(after.approval.channel) > strength(channel_of(tx)):
        raise Refused(
            f"{after.label} cannot be approved in a person's name by this caller.",
            "A person can read it and run `git oboe approve`.",
        )


def _judge_work(tx: Transaction, session: Session, item: Item) -> None:
    if item.status == "completed":
        require_approval(tx, session, item)
    if item.verdict != "denied" or item.approval is None:
        return
    why = f": {one_line(item.approval.note, 200).rstrip('.')}" if item.approval.note else ""
    denial = f"it was denied by {one_line(item.approval.by or 'someone', 60)}{why}."
    if tx.policy.approval == "none":
        tx.warnings.append(f"{item.label} is {_DOING[item.status]}, although {denial}")
        return
    raise Refused(
        f"{item.label} cannot be started: {POLICY_FILE} asks for approval, and {denial}",
        f"Leave it, or have it approved with `{approve_command(tx, session, item)}`.",
        "Leave it, or ask the user through oboe_request_approval.",
    )


def _warn_of_objections(tx: Transaction, before: Item | None, item: Item) -> None:
    """Warn a caller who starts or completes an item that was skipped, or on which changes were requested."""
    doing = f"{item.label} is {_DOING[item.status]}, although"
    if request := item.change_request:
        tx.warnings.append(f"{doing} {request.heading}: {one_line(request.text, 200)}")
    elif before and before.status == "skipped" and before.skip_reason and item.verdict != "denied":
        tx.warnings.append(f"{doing} it had been skipped: {one_line(before.skip_reason, 200)}")


def guard_session(before: Session | None, after: Session, tx: Transaction) -> None:
    """A session waits for one child at a time, and a child returns only after its own child has."""
    guard_privacy(after.label, before is not None and before.private, after.private, tx)
    was_awaited = before is not None and before.is_awaited
    if after.is_awaited and not was_awaited and (parent := tx.get(Session, after.parent)):
        refuse_if_paused(tx, parent, apart_from=after)
    if after.returned and before and not before.returned:
        refuse_if_paused(tx, after)


def refuse_if_paused(view: Snapshot, session: Session, apart_from: Session | None = None) -> None:
    for child in summarize(view, session).awaited_children:
        if child != apart_from:
            name = session_handle(view, child)
            raise Refused(
                f"{session.name} is waiting for its child session {name}.",
                f"Finish that first, then run `git oboe complete-child -s {name}`.",
                "Finish that first, then call oboe_complete_child_session on it.",
            )
