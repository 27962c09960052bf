"""Stages the changes that undo one action.

The fields that it changed get their old values, and a record that it made is hidden or closed.
An undo is a new action: the kinds' guards judge it like any other.
"""

from typing import NoReturn, TypedDict

from gitobo.audit.undo import tickets
from gitobo.audit.undo.later_changes import LaterChanges, RecordEdit, describe, find_action
from gitobo.board.models import Agent
from gitobo.board.rights import member
from gitobo.board.ticket import Ticket
from gitobo.errors import Refused
from gitobo.ids import CommitId, Key
from gitobo.kinds import KIND_OF
from gitobo.policy import is_a_persons
from gitobo.replies import Reply
from gitobo.sessions import comments
from gitobo.sessions.approvals import decide
from gitobo.sessions.models import Approval, Item, Session
from gitobo.store import Mark, Record, Transaction, clone_of
from gitobo.store.actions import UNDO
from gitobo.store.history import HistoryEntry
from gitobo.text import listed, one_line

# The fields that tell one approval from another.
_STAMP = ("status", "channel", "at", "digest")


class UndoneAction(TypedDict):
    commit: CommitId
    action: str
    subject: str


class UndoneChange(TypedDict):
    kind: str
    key: Key
    name: str
    outcome: str


class UndoResult(Reply):
    undone: UndoneAction
    changes: list[UndoneChange]
    notes: list[str]


def undo(tx: Transaction, commit: str | None) -> UndoResult:
    action = find_action(tx, commit)
    if what := tx.action_named(action.event.action).irreversible:
        raise Refused(f"{describe(action)} is {what}.", "Name another commit from `git oboe log --oneline`.")
    work = _Undo(tx, action)
    changed = work.run()
    if not changed:
        raise Refused(
            f"{describe(action)} left nothing that an undo could change.",
            "Name another commit from `git oboe log --oneline`.",
        )
    tx.describe(UNDO.name, f"undo: {action.subject}")
    tx.undoes = action.commit
    undone: UndoneAction = {"commit": action.commit, "action": action.event.action, "subject": action.subject}
    return {"undone": undone, "changes": changed, "notes": work.notes}


class _Undo:
    def __init__(self, tx: Transaction, action: HistoryEntry) -> None:
        self._tx, self._action, self._later = tx, action, LaterChanges(tx, action)
        self._reason = f"Undone: {action.commit[:8]}"
        # A session goes first, since its items need no change once it is hidden.
        self._edits = sorted(self._later.own_edits(), key=lambda edit: not isinstance(edit.after, Session))
        self.notes: list[str] = []
        if any(isinstance(edit.after, Agent) for edit in self._edits):
            member(tx)  # asked now, while the agent's record is as it was

    def run(self) -> list[UndoneChange]:
        tx, changed = self._tx, list[UndoneChange]()
        for edit in self._edits:
            now = tx.get(type(edit.after), edit.after.key)
            if now is None:
                raise Refused(f"{edit.after.path} is damaged or gone.", "Run `git oboe doctor --fix`.")
            back = self._reversed(edit, now)
            if tx.put(back).path in tx.files:
                outcome = "restored" if edit.before else KIND_OF[back.folder].hidden
                kind = type(back).__name__.lower()
                changed.append({"kind": kind, "key": back.key, "name": back.label, "outcome": outcome})
        return changed

    def _refuse(self, later: HistoryEntry, what: str) -> NoReturn:
        raise Refused(
            f"Cannot undo {describe(self._action)}: {describe(later)} has since changed {what}.",
            f"Undo that first with `git oboe undo {later.commit[:8]}`, or make the change by hand.",
        )

    def _reversed(self, edit: RecordEdit, now: Record) -> Record:
        later = self._later.edits_to(now)
        fields = edit.fields.difference(KIND_OF[now.folder].marked(Mark.APPEND_ONLY))
        for other in later:
            if other.in_effect and (not edit.before or fields & other.fields):
                if edit.before and self._later.lost_in_merge(other, edit, now):
                    continue
                # Submitting takes an agent off the board, and it must join again before it can undo that.
                if isinstance(now, Agent) and not self._is_about(now):
                    return now
                both = other.changed & fields or other.changed
                self._refuse(other.entry, f"{listed(sorted(both))} of {now.label}")
        if isinstance(now, Agent) and now.clone != clone_of(self._tx.place):
            return now  # only its own clone writes it
        if edit.before is None:
            return self._hidden(now)
        old = dict(self._tx.restoring(edit.before))
        back = now.but(**{name: old.get(name) for name in fields})
        if isinstance(now, Item) and isinstance(back, Item) and isinstance(edit.after, Item):
            said = [comment for comment in edit.after.comments if comment not in old["comments"]]
            back = comments.withdraw(self._tx, back, said)
            return self._restored_item(now, back, [edit, *later])
        if isinstance(now, Ticket) and isinstance(back, Ticket) and isinstance(edit.after, Ticket):
            added = [note for note in edit.after.notes if note not in old["notes"]]
            return tickets.restored(self._tx, now, back, added)
        return back

    def _is_about(self, record: Record) -> bool:
        """Whether the action is one of the record's own kind, and does not only change it on the side."""
        return self._tx.action_named(self._action.event.action) in KIND_OF[record.folder].actions

    def _hidden(self, record: Record) -> Record:
        if isinstance(record, Session) and (later := next(self._later.actions_inside(record.key), None)):
            self._refuse(later, f"what is in {record.name}")
        hidden: Record = KIND_OF[record.folder].hide(record, self._reason, self._tx)
        return hidden

    def _restored_item(self, now: Item, back: Item, history: list[RecordEdit]) -> Item:
        tx, old = self._tx, back.approval
        if old != now.approval:
            if old is None and now.verdict == "approved":
                # A withdrawal on record, so that a signature cannot be put back later.
                back = back.but(approval=decide(tx, now, "unreviewed", None, None).approval)
            elif old and old.status == "approved" and any(_is_not_approved(edit.after) for edit in history):
                back = back.but(approval=self._as_agent_approval(now, old))
        return back

    def _as_agent_approval(self, now: Item, old: Approval) -> Approval:
        """An approval that was denied or withdrawn comes back as the weakest kind, in the undoer's name."""
        tx = self._tx
        if now.approval and all(getattr(old, name) == getattr(now.approval, name) for name in _STAMP):
            return old
        if is_a_persons(old.channel):
            self.notes.append(
                f"{now.label} was approved by {one_line(old.by or 'a person')} ({old.channel}), and that was "
                "taken back. It is approved again only as an agent's word is, until a person decides anew."
            )
        return old.but(channel="agent", signature=None, at=tx.now(), by=tx.caller.agent or tx.user)


def _is_not_approved(record: Record) -> bool:
    return isinstance(record, Item) and record.verdict != "approved"
