"""Applies a person's answer to an item: approve, approve for later, deny, or request changes."""

from typing import Any, Literal

from gitobo.errors import NotFound, Refused
from gitobo.ids import Key
from gitobo.sessions.approvals import stored_digest, verdict_changes
from gitobo.sessions.comments import request_changes
from gitobo.sessions.edits import edit
from gitobo.sessions.models import Item, Session
from gitobo.store import Snapshot, Transaction

Answer = Literal["approved", "approved_for_later", "denied", "changes_requested"]


def by_key(view: Snapshot, key: Key) -> tuple[Session, Item]:
    item = view.get(Item, key)
    session = view.get(Session, item.session) if item else None
    if item is None or session is None:
        raise NotFound(f"The item {key} can no longer be read.", "Run `git oboe doctor`.")
    return session, item


def answer_on(item: Item) -> Answer | None:
    """The answer that stands for the item's present text."""
    if item.change_request:
        return "changes_requested"
    if item.approval is None or item.verdict == "unreviewed" or item.is_stale:
        return None
    if item.verdict == "denied":
        return "denied"
    return "approved_for_later" if item.approval.mode == "delayed" else "approved"


def _changes(item: Item, answer: Answer) -> dict[str, Any]:
    """The field changes that an answer makes.

    An answer undoes no work: a completed item stays completed, and an approval does not unblock an item.
    """
    if answer == "denied":
        return verdict_changes("denied", status="skipped" if item.is_open else None)
    if answer == "approved":
        set_aside = item.status in ("deferred", "skipped")
        return verdict_changes("approved", "immediate", "pending" if set_aside else None)
    stays = item.status in ("completed", "blocked")
    return verdict_changes("approved", "delayed", item.status if stays else None)


def apply_answer(tx: Transaction, session: Session, item: Item, answer: Answer, note: str | None) -> Item:
    """Stage the item with this answer. If the same answer is repeated without a note, the old note stays."""
    if answer == "changes_requested":
        return request_changes(tx, session, item, note)
    changes = _changes(item, answer) | ({"approval_note": note} if note else {})
    if note and answer == "denied" and item.is_open:
        changes["skip_reason"] = note
    return edit(tx, session, item, changes)


def describe_answer(tx: Transaction, item: Item, answer: Answer) -> None:
    action = {"denied": "item.deny", "changes_requested": "item.request_changes"}.get(answer, "item.approve")
    outcome = "changes requested" if answer == "changes_requested" else item.verdict
    tx.describe(action, f"item {item.id}: {outcome} ({item.title})")


def record_answer(tx: Transaction, key: Key, digest: str, answer: Answer, note: str | None = None) -> Item:
    """Record an answer on the text whose `digest` the person was shown.

    The caller's channel decides whether the policy accepts it.
    """
    session, item = by_key(tx, key)
    if stored_digest(tx, item) != digest:
        raise Refused(
            f"{item.label} changed while it was being read, so the answer was not recorded.",
            "Read it again.",
            "Ask again.",
        )
    item = apply_answer(tx, session, item, answer, note)
    describe_answer(tx, item, answer)
    return item
