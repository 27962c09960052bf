"""Comments on an item, among them a person's request to change it. They are only ever added to."""

from collections.abc import Iterable

from gitobo.errors import InvalidInput
from gitobo.sessions.approvals import author, channel_of, stored_digest
from gitobo.sessions.edits import edit
from gitobo.sessions.models import Comment, Item, Session
from gitobo.store import Transaction

LONGEST_COMMENT = 10_000


def _with_comment(tx: Transaction, item: Item, **fields: object) -> Item:
    channel = channel_of(tx)
    stamp = {"id": tx.new_key(), "by": author(tx, channel), "at": tx.now(), "channel": channel}
    comment = Comment.model_validate({**stamp, "digest": stored_digest(tx, item), **fields})
    return item.but(comments=[*item.comments, comment])


def _checked(text: str | None, missing: str) -> str:
    if not text or not text.strip():
        raise InvalidInput(missing, "Nothing was recorded.")
    if len(text) > LONGEST_COMMENT:
        raise InvalidInput(
            f"The comment has {len(text):,} characters, and may have {LONGEST_COMMENT:,}.", "Shorten it."
        )
    return text.strip()


def add_comment(tx: Transaction, item: Item, text: str) -> Item:
    tx.describe("item.comment", f"item {item.id}: comment ({item.title})")
    return tx.put(_with_comment(tx, item, text=_checked(text, "The comment is empty.")))


def request_changes(tx: Transaction, session: Session, item: Item, text: str | None) -> Item:
    """Send the item back to whoever proposed it. Any verdict is withdrawn, and a skipped item reopens."""
    words = _checked(text, "A request for changes must say what to change.")
    changes = {"status": "pending"} if item.status == "skipped" else {}
    if item.verdict != "unreviewed":
        changes["approval_status"] = "unreviewed"
    item = edit(tx, session, item, changes)
    if (standing := item.change_request) and standing.text == words:
        return item
    return tx.put(_with_comment(tx, item, text=words, requests_changes=True))


def withdraw(tx: Transaction, item: Item, comments: Iterable[Comment]) -> Item:
    """Take comments back, as undo does. They stay in the record, and are no longer shown."""
    for comment in comments:
        item = _with_comment(tx, item, withdraws=comment.id)
    return item
