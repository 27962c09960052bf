"""What happens to a ticket. Each move first asks the table in `rights`."""

from collections.abc import Mapping
from typing import Any, Literal

from gitobo.board import delegation, memories, presence, queue
from gitobo.board.rights import Member, may, require
from gitobo.board.ticket import Ending, Note, Review, Submission, Ticket
from gitobo.errors import Refused
from gitobo.policy import POLICY_FILE, strength
from gitobo.sessions import holds
from gitobo.sessions.approvals import channel_of, stamp_of
from gitobo.store import Transaction
from gitobo.text import listed

REJECTION_TAG = "auto-rejection"


def create(tx: Transaction, me: Member, fields: Mapping[str, Any]) -> Ticket:
    key = tx.new_key()
    needs = {"depends_on": queue.resolve_needs(tx, key, fields.get("depends_on", []))}
    return tx.put(
        Ticket(key=key, created_by=me.name, created_at=tx.now(), status="open", **{**fields, **needs})
    )


def claim(tx: Transaction, me: Member, ticket: Ticket, take_over: bool = False) -> Ticket:
    hold = ticket.hold
    if ticket.status == "claimed" and hold:
        if (hold.agent, hold.place) == (me.name, tx.place):
            return tx.put(ticket.but(started=True))
        if not take_over:
            left = ", who has left" if presence.is_absent(tx, hold) else ""
            who = f"{'You' if may(tx, me, 'take over', ticket) else 'A coordinator'} can take it"
            raise Refused(
                f"{ticket.id} is held by {holds.holder(tx, hold)}{left}.",
                f"{who} with `git oboe ticket claim {ticket.id} --take-over`.",
                f"{who} with take_over=true. Leave out ticket_id to get another.",
            )
        require(tx, me, "take over", ticket)
    else:
        require(tx, me, "claim", ticket)
        if waits := queue.Waits(tx).of(ticket):
            raise Refused(f"{ticket.id} waits for {listed(waits)}.", "Claim it when that is finished.")
    hold = holds.new_hold(tx, me.name)
    return tx.put(ticket.but(status="claimed", hold=hold, base=tx.checkout.commit, started=False))


def _reopened(ticket: Ticket) -> Ticket:
    return ticket.but(status="open", hold=None, base=None, started=False)


def release(tx: Transaction, me: Member, ticket: Ticket) -> Ticket:
    require(tx, me, "release", ticket)
    return tx.put(_reopened(ticket))


def edit(tx: Transaction, me: Member, ticket: Ticket, fields: Mapping[str, Any]) -> Ticket:
    """Change these fields. Assigning a claimed ticket to someone else releases it."""
    require(tx, me, "edit", ticket)
    ticket = ticket.but(**fields)
    if "depends_on" in fields:
        ticket = ticket.but(depends_on=queue.resolve_needs(tx, ticket.key, fields["depends_on"]))
    if ticket.status == "claimed" and fields.get("assigned_to") not in (None, ticket.holder):
        ticket = _reopened(ticket)
    return tx.put(ticket)


def add_note(tx: Transaction, me: Member, ticket: Ticket, text: str) -> Ticket:
    return tx.put(
        ticket.but(notes=[*ticket.notes, Note(id=tx.new_key(), by=me.name, at=tx.now(), text=text)])
    )


def submit(tx: Transaction, me: Member, ticket: Ticket, stay: bool, **said: Any) -> tuple[Ticket, bool]:
    """Returns the ticket, and whether the submitter has left the board."""
    require(tx, me, "submit", ticket)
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
    owes_review = queue.where(tx, "status = 'submitted' AND creator = ? AND key != ?", me.name, ticket.key)[0]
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
    seconds = approve and ticket.status == "closed" and strength(channel_of(tx)) > strength("agent")
    require(tx, me, "second" if seconds else "review", ticket)
    own = ticket.holder == me.name
    if own and not tx.policy.self_review:
        raise Refused(
            f"{me.name} submitted {ticket.id}, and {POLICY_FILE} forbids self-review.",
            "Its creator or a coordinator, other than its holder, must review it.",
        )
    if own and not allow_self_review:
        raise Refused(
            f"{me.name} submitted {ticket.id}, so someone else should review it.",
            "If there is nobody else, add --allow-self-review; the ticket is then stamped for good.",
            "If there is nobody else, pass allow_self_review=true; the ticket is then stamped for good.",
        )
    word: Literal["approved", "rejected"] = "approved" if approve else "rejected"
    verdict = Review(
        id=tx.new_key(),
        submission=ticket.submission,
        verdict=word,
        by=me.name,
        notes=notes,
        fix_instructions=fix,
        self_reviewed=own,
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
    require(tx, me, move, ticket)
    status = "canceled" if move == "cancel" else "terminated"
    return _finish(tx, me, ticket.but(status=status, ended=Ending(by=me.name, at=tx.now(), reason=reason)))


def _finish(tx: Transaction, me: Member, ticket: Ticket) -> Ticket:
    ticket = tx.put(ticket)
    # An imported warning names its ticket only in its text.
    for warning in list(memories.read(tx, kind="warning", pinned=True)):
        if REJECTION_TAG in warning.tags and ticket.id in " ".join(
            warning.related_tickets or [warning.title, warning.content]
        ):
            memories.unpin(
                tx, me.name, warning.but(resolved=ticket.status), f"{ticket.id} is {ticket.status}"
            )
    delegation.hand_back(tx, ticket)
    return ticket
