"""Taking one action back, in a new commit.

The fields that it changed get their old values, and a record that it made is hidden or closed.
An undo is a new action: it passes the rules that the tools would have applied.
"""

from typing import Any, NoReturn

from gitobo.audit import undo_tickets
from gitobo.audit.link import Link
from gitobo.audit.undo_later import Since, Step, find_action, named
from gitobo.board.models import Agent, Memory, Value
from gitobo.board.rights import member
from gitobo.board.ticket import Ticket
from gitobo.errors import Refused
from gitobo.policy import strength
from gitobo.sessions import dependencies
from gitobo.sessions.approvals import decide, require_approval
from gitobo.sessions.edits import move
from gitobo.sessions.models import Approval, Item, Session
from gitobo.sessions.standing import standing
from gitobo.store import Record, Transaction, clone_of
from gitobo.store.history import Entry
from gitobo.text import listed, one_line

_STAMP = ("status", "channel", "at", "digest")


def undo(tx: Transaction, commit: str | None) -> dict[str, Any]:
    action = find_action(tx, commit)
    if what := {"state.repair": "a repair", "state.purge": "a purge"}.get(action.event.action):
        raise Refused(f"{named(action)} is {what}.", "Name another commit from `git oboe log --oneline`.")
    work = _Undo(tx, action)
    changed = work.run()
    if not changed:
        raise Refused(
            f"{named(action)} left nothing that an undo could change.",
            "Name another commit from `git oboe log --oneline`.",
        )
    tx.describe("undo", f"undo: {action.subject}")
    tx.undoes = action.commit
    undone = {"commit": action.commit, "action": action.event.action, "subject": action.subject}
    return {"undone": undone, "changes": changed, "notes": work.notes}


class _Undo:
    def __init__(self, tx: Transaction, action: Entry) -> None:
        self._tx, self._action, self._since = tx, action, Since(tx, action)
        self._reason = f"Undone: {action.commit[:8]}"
        self._steps = self._since.own_steps()
        self._new_sessions = {
            s.after.key for s in self._steps if isinstance(s.after, Session) and not s.before
        }
        self.notes: list[str] = []
        if any(isinstance(step.after, Ticket | Memory | Value | Agent) for step in self._steps):
            self._me = member(tx)  # an agent must be on the board, as for any write there

    def run(self) -> list[dict[str, str]]:
        tx, changed = self._tx, []
        for step in self._steps:
            now = tx.get(type(step.after), step.after.key)
            if now is None:
                raise Refused(f"{step.after.path} is damaged or gone.", "Run `git oboe doctor --fix`.")
            back = self._reversed(step, now)
            if tx.put(back).path in tx.files:
                outcome = "restored" if step.before else _HIDDEN.get(type(back), "cleared")
                kind = type(back).__name__.lower()
                changed.append({"kind": kind, "key": back.key, "name": back.label, "outcome": outcome})
        self._judge_sessions()
        return changed

    def _refuse(self, later: Entry, what: str) -> NoReturn:
        raise Refused(
            f"Cannot undo {named(self._action)}: {named(later)} has since changed {what}.",
            f"Undo that first with `git oboe undo {later.commit[:8]}`, or make the change by hand.",
        )

    def _reversed(self, step: Step, now: Record) -> Record:
        later = self._since.steps_on(now)
        fields = step.fields - undo_tickets.GROWING if isinstance(now, Ticket) else step.fields
        for other in later:
            if other.stands and (not step.before or fields & other.fields):
                if step.before and self._since.overruled(other, step, now):
                    continue
                # Submitting takes an agent off the board, and it must join again before it can undo that.
                if isinstance(now, Agent) and not self._action.event.action.startswith("agent."):
                    return now
                both = other.changed & fields or other.changed
                self._refuse(other.entry, f"{listed(sorted(both))} of {now.label}")
        if isinstance(now, Agent) and now.clone != clone_of(self._tx.place):
            return now  # only its own clone writes it
        if step.before is None:
            return self._hidden(now)
        old = dict(self._tx.restoring(step.before))
        back = now.but(**{name: old.get(name) for name in fields})
        if isinstance(now, Item) and isinstance(back, Item):
            return self._restored_item(now, back, [step, *later])
        if isinstance(now, Ticket) and isinstance(back, Ticket) and isinstance(step.after, Ticket):
            added = [note for note in step.after.notes if note not in old["notes"]]
            return undo_tickets.restored(self._tx, self._me, now, back, added)
        return back

    def _hidden(self, record: Record) -> Record:
        tx = self._tx
        if isinstance(record, Session):
            if later := next(self._since.work_in(record.key), None):
                self._refuse(later, f"what is in {record.name}")
            return record.but(trimmed_at=record.trimmed_at or tx.now())
        if isinstance(record, Item):
            session = tx.get(Session, record.session)
            if session is None or session.key in self._new_sessions:
                return record  # it goes out of sight with its session
            return move(tx, session, record, "skipped").but(skip_reason=self._reason)
        if isinstance(record, Ticket):
            return undo_tickets.cancelled(tx, self._me, record, self._reason)
        if isinstance(record, Memory):
            return record.but(archived=True, pinned=False)
        if isinstance(record, Agent):
            return record.but(handed_off_at=record.handed_off_at or tx.now())
        if isinstance(record, Value):
            # A digest would be listed even when empty. Nothing looks it up by key, so it can leave its space.
            return (
                record.but(space="undone") if record.space == "digest" else record.but(value="", at=tx.now())
            )
        if isinstance(record, Link):
            # `unlink` makes a record too, where it overrules a trailer.
            return record.but(unlinked=self._action.event.action != "link.remove")
        return record

    def _restored_item(self, now: Item, back: Item, history: list[Step]) -> Item:
        tx, old = self._tx, back.approval
        if old != now.approval:
            if old is None and now.verdict == "approved":
                # A withdrawal on record, so that a signature cannot be put back later.
                back = back.but(approval=decide(tx, now, "unreviewed", None, None).approval)
            elif old and old.status == "approved" and any(_is_not_approved(step.after) for step in history):
                back = back.but(approval=self._relayed(now, old))
        session = tx.get(Session, now.session)
        if session and back.status == "completed" != now.status:
            require_approval(tx, session, back)
        return back

    def _relayed(self, now: Item, old: Approval) -> Approval:
        """An approval that was denied or withdrawn comes back as the weakest kind, in the undoer's name."""
        tx = self._tx
        if now.approval and all(getattr(old, name) == getattr(now.approval, name) for name in _STAMP):
            return old
        if strength(old.channel) > strength("agent"):
            self.notes.append(
                f"{now.label} was approved by {one_line(old.by or 'a person')} ({old.channel}), and that was "
                "taken back. It is approved again only as an agent's word is, until a person decides anew."
            )
        return old.but(channel="agent", signature=None, at=tx.now(), by=tx.caller.agent or tx.user)

    def _judge_sessions(self) -> None:
        """Old values may not fit what has happened to other records since."""
        tx = self._tx
        relinked: dict[str, list[str]] = {}
        for item in tx.staged(Item):
            if (stored := tx.stored(Item, item.key)) and stored.depends_on != item.depends_on:
                relinked.setdefault(item.session, []).append(item.key)
        for key, items in relinked.items():
            if session := tx.get(Session, key):
                dependencies.refuse_cycles(tx, session, items)
        for child in tx.staged(Session):
            parent = tx.get(Session, child.parent)
            away = standing(tx, parent).away if parent else []
            if parent and len(away) > 1 and child in away:
                other = next(each for each in away if each != child)
                raise Refused(
                    f"{parent.name} is now waiting for its child session {other.name}.", "Finish that first."
                )


_HIDDEN: dict[type[Record], str] = {
    Session: "trimmed",
    Item: "skipped",
    Ticket: "canceled",
    Memory: "archived",
    Agent: "off the board",
    Link: "reversed",
}


def _is_not_approved(record: Record) -> bool:
    return isinstance(record, Item) and record.verdict != "approved"
