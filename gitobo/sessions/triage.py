"""One decision for many items, in one commit: a verdict, a skip, or a change of tags."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from gitobo.errors import InvalidInput, Refused
from gitobo.ids import Key
from gitobo.sessions import queries
from gitobo.sessions.answers import Answer, apply_answer, by_key, describe_answer
from gitobo.sessions.edits import edit
from gitobo.sessions.fields import TAGS, check_field
from gitobo.sessions.models import Item, Session
from gitobo.store import Snapshot, Transaction
from gitobo.text import counted, listed

Action = Literal[
    "approve", "approve_for_later", "deny", "withdraw", "request_changes", "skip", "tag", "untag"
]

ANSWERS: dict[Action, Answer] = {
    "approve": "approved",
    "approve_for_later": "approved_for_later",
    "deny": "denied",
    "request_changes": "changes_requested",
}
OUTCOMES: dict[Action, str] = {
    "approve": "approved",
    "approve_for_later": "approved for later",
    "deny": "denied",
    "withdraw": "unreviewed",
    "request_changes": "sent back",
    "skip": "skipped",
    "tag": "tagged",
    "untag": "untagged",
}
# A commit's action is `item.` or `items.` and then the decision's own, apart from these.
_RECORDED_AS = {"approve_for_later": "approve", "untag": "tag"}


class _Keyed(Protocol):
    """An item, or its row of the index."""

    @property
    def key(self) -> Key: ...


def fingerprint(view: Snapshot, items: Sequence[_Keyed]) -> str:
    """A value that changes if any of these items changes in any way, or if one is added or left out."""
    versions = sorted(queries.blob_of(view, item.key) for item in items)
    return hashlib.sha256(" ".join(versions).encode()).hexdigest()[:16]


def require_unchanged(view: Snapshot, items: Sequence[Item], shown: str) -> None:
    if fingerprint(view, items) != shown:
        raise Refused(
            "The matching items have changed since they were shown, so none of them was decided.",
            "Look at them again.",
            "Call again with dry_run, and look at them again.",
        )


@dataclass(frozen=True)
class Decision:
    """One decision to apply to many items.

    `note` is a verdict's note, the reason for a skip, or the changes that are requested.
    """

    action: Action
    note: str | None = None
    tags: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.is_about_tags and not self.tags:
            raise InvalidInput(f"{self.action} needs tags.", "Name at least one.")
        if self.tags and not self.is_about_tags:
            raise InvalidInput(f"{self.action} takes no tags.", "Tag the items in a call of its own.")
        if self.note and self.is_about_tags:
            raise InvalidInput(f"{self.action} takes no note.", "Leave it out.")
        check_field("The decision", TAGS, list(self.tags))

    @property
    def is_about_tags(self) -> bool:
        return self.action in ("tag", "untag")

    @property
    def outcome(self) -> str:
        return f"{OUTCOMES[self.action]} {listed(self.tags)}".strip()

    def _apply_to(self, tx: Transaction, session: Session, item: Item) -> Item:
        if self.action in ANSWERS:
            return apply_answer(tx, session, item, ANSWERS[self.action], self.note)
        changes: dict[str, object]
        if self.action == "withdraw":
            changes = {"approval_status": "unreviewed", "approval_note": self.note}
        elif self.action == "skip":
            changes = {"status": "skipped"} | ({"skip_reason": self.note} if self.note else {})
        elif self.action == "tag":
            changes = {TAGS: [*item.tags, *self.tags]}
        else:
            unwanted = {tag.strip().casefold() for tag in self.tags}
            changes = {TAGS: [tag for tag in item.tags if tag.casefold() not in unwanted]}
        return edit(tx, session, item, changes)

    def apply(self, tx: Transaction, items: Sequence[Item], chosen_by: str) -> list[Item]:
        """Put every item. `chosen_by` says in the commit's subject which items these are."""
        decided = [self._apply_to(tx, *by_key(tx, item.key)) for item in items]
        changed, name = tx.staged(Item), _RECORDED_AS.get(self.action, self.action)
        if len(changed) != 1:
            tx.describe(f"items.{name}", f"{counted(len(changed), 'item')}: {self.outcome} ({chosen_by})")
        elif self.action in ANSWERS:
            describe_answer(tx, changed[0], ANSWERS[self.action])
        else:
            tx.describe(f"item.{name}", f"item {changed[0].id}: {self.outcome} ({changed[0].title})")
        return decided
