"""The steps of a ticket's workflow, and their effects on other records. `guards` checks who may take them."""

from collections.abc import Mapping
from typing import Any, Literal

from gitobo.board import delegation, memories, presence, queries, queue
from gitobo.board.rights import Member, is_holder, require
from gitobo.board.ticket import Ending, Note, Review, Submission, Ticket
from gitobo.ids import Key
from gitobo.sessions import holds
from gitobo.sessions.approvals import stamp_of
from gitobo.store import Transaction

REJECTION_TAG = "auto-rejection"


def create(
    tx: Transaction, me: Member, fields: Mapping[str, Any], key: Key, planned: Mapping[str, Key] = {}
) -> Ticket:
    needs = {"depends_on": queue.resolve_needs(tx, fields.get("depends_on", []), planned)}
    return tx.put(
        Ticket(key=key, created_by=me.name, created_at=tx.now(), status="open", **{**fields, **needs})
    )


def claim(tx: Transaction, me: Member, ticket: Ticket) -> Ticket:
    if ticket.status == "claimed" and ticket.hold and is_holder(tx, me, ticket):
        return tx.put(ticket.but(started=True, hold=holds.resumed(tx, ticket.hold)))
    hold = holds.new_hold(tx, me.name)
    return tx.put(ticket.but(status="claimed", hold=hold, base=tx.checkout.commit, started=False))


def _reopened(ticket: Ticket) -> Ticket:
    return ticket.but(status="open", hold=None, base=None, started=False)


def release(tx: Transaction, me: Member, ticket: Ticket) -> Ticket:
    require(tx, me, "release", ticket)  # an open ticket would not change, so no guard would say why
    return tx.put(_reopened(ticket))


def edit(tx: Transaction, ticket: Ticket, fields: Mapping[str, Any]) -> Ticket:
    """Change these fields. Assigning a claimed ticket to someone else releases it."""
    ticket = ticket.but(**fields)
    if "depends_on" in fields:
        ticket = ticket.but(depends_on=queue.resolve_needs(tx, fields["depends_on"]))
    if ticket.status == "claimed" and fields.get("assigned_to") not in (None, ticket.holder):
        ticket = _reopened(ticket)
    return tx.put(ticket)


def add_note(tx: Transaction, me: Member, ticket: Ticket, text: str) -> Ticket:
    return tx.put(
        ticket.but(notes=[*ticket.notes, Note(id=tx.new_key(), by=me.name, at=tx.now(), text=text)])
    )


def submit(tx: Transaction, me: Member, ticket: Ticket, stay: bool, **said: Any) -> tuple[Ticket, bool]:
    """Returns the ticket, and whether the submitter has left the board."""
    checkout, earlier = tx.checkout, ticket.latest_submission
    # Work that goes on from an earlier round is reviewed whole, not as the last fix alone.
    goes_on = earlier and earlier.base and earlier.commit and checkout.contains(earlier.commit)
    submission = Submission(
        id=tx.new_key(),
        by=me.name,
        at=tx.now(),
        place=tx.place,
        branch=checkout.branch,
        base=earlier.base if earlier and goes_on else ticket.base,
        commit=checkout.commit,
        **said,
    )
    ticket = ticket.but(
        status="submitted", submission=submission.id, submissions=[*ticket.submissions, submission]
    )
    owes_review = queries.owes_review(tx, me.name, ticket.key)
    leaves = me.agent is not None and not stay and not owes_review
    if leaves:
        content = f"Submitted {ticket.id} ({ticket.title}): {submission.summary}"
        _remember(tx, me, ticket, "handoff", "Submitted", content, tags=["handoff"])
        presence.leave(tx, me.agent)
    return tx.put(ticket), leaves


def _remember(
    tx: Transaction, me: Member, ticket: Ticket, kind: str, what: str, text: str, **fields: Any
) -> None:
    files = submission.files_changed if (submission := ticket.latest_submission) else []
    links = {"related_tickets": [ticket.id], "related_files": files, "priority": 1}
    tx.put(memories.draft(tx, me.name, kind, f"{what} {ticket.id}: {ticket.title}", text, **links | fields))


def review(
    tx: Transaction, me: Member, ticket: Ticket, approve: bool, notes: str, fix: str, allow_self_review: bool
) -> Ticket:
    # An agent's approval closes a ticket, and a person may still have to vouch for it before `check` passes.
    seconds = approve and ticket.status == "closed"
    word: Literal["approved", "rejected"] = "approved" if approve else "rejected"
    verdict = Review(
        id=tx.new_key(),
        submission=ticket.submission,
        verdict=word,
        by=me.name,
        notes=notes,
        fix_instructions=fix,
        self_reviewed=allow_self_review and ticket.is_work_of(me.name),
        **stamp_of(tx, ticket, ticket.digest(ticket.latest_submission), word),
    )
    ticket = ticket.but(review=verdict.id, reviews=[*ticket.reviews, verdict])
    if seconds:
        return tx.put(ticket)
    if approve:
        _remember(tx, me, ticket, "progress", "Approved", f"{ticket.id} was approved: {notes}")
        return _finish(tx, me, ticket.but(status="closed"))
    text = f"{ticket.id} was rejected (attempt {ticket.rejections}): {notes}"
    if fix:
        text += f"\n\nFix: {fix}"
    _remember(
        tx, me, ticket, "warning", "Rejected", text, tags=[REJECTION_TAG], priority=memories.PINNING_PRIORITY
    )
    return tx.put(_reopened(ticket))


def end(
    tx: Transaction, me: Member, ticket: Ticket, move: Literal["cancel", "terminate"], reason: str
) -> Ticket:
    status = "canceled" if move == "cancel" else "terminated"
    return _finish(tx, me, ticket.but(status=status, ended=Ending(by=me.name, at=tx.now(), reason=reason)))


def _finish(tx: Transaction, me: Member, ticket: Ticket) -> Ticket:
    ticket = tx.put(ticket)
    # An imported warning names its ticket only in its text.
    for warning in list(queries.live_memories(tx, kind="warning", pinned=True)):
        if REJECTION_TAG in warning.tags and ticket.id in " ".join(
            warning.related_tickets or [warning.title, warning.content]
        ):
            memories.unpin(
                tx, me.name, warning.but(resolved=ticket.status), f"{ticket.id} is {ticket.status}"
            )
    delegation.hand_back(tx, ticket)
    return ticket
