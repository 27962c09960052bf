"""The rules for changing the board's records. The store applies them to every new write, whatever made it.

A ticket's guard works out from the two versions which move was made, and asks the table of rights.
"""

from gitobo.board import presence, queue
from gitobo.board.models import Agent
from gitobo.board.rights import Member, Move, is_holder, may, member, require, require_party
from gitobo.board.ticket import STATUS_FIELDS, Ticket
from gitobo.errors import Refused
from gitobo.policy import POLICY_FILE, is_a_persons
from gitobo.sessions import holds
from gitobo.sessions.approvals import channel_of
from gitobo.sessions.guards import guard_privacy
from gitobo.sessions.models import Item
from gitobo.sessions.privacy import is_private
from gitobo.store import Mark, Record, Transaction, clone_of
from gitobo.store.marks import marked
from gitobo.store.records import changed_fields
from gitobo.text import listed


def guard_membership(before: Record | None, after: Record, tx: Transaction) -> None:
    if not tx.action.needs_no_member:
        member(tx)


def guard_agent(before: Agent | None, after: Agent, tx: Transaction) -> None:
    guard_membership(before, after, tx)
    if after.clone != clone_of(tx.place):
        raise Refused(
            f"{after.label} joined in another clone, which alone may change its record.", "Do it there."
        )


def _require_private_item(tx: Transaction, ticket: Ticket) -> None:
    """A ticket has its item's title, and its summary becomes the item's resolution."""
    if (item := tx.get(Item, ticket.from_item)) and not is_private(tx, item):
        raise Refused(
            f"{item.label} is public, and would show the text of a private ticket that is made from it.",
            f"Run `git oboe private {item.key}`. The item's tickets are then private too.",
        )


def guard_ticket(before: Ticket | None, after: Ticket, tx: Transaction) -> None:
    me = member(tx)
    guard_privacy(after.label, before is not None and before.private, after.private, tx)
    if after.private and not (before and before.private):
        _require_private_item(tx, after)
    if before is None:
        return
    changed = changed_fields(before, after)
    if changed.difference(STATUS_FIELDS, marked(Ticket, Mark.APPEND_ONLY), ["private"]):
        require(tx, me, "edit", before)  # never a finished one: its review covers its text
    if "depends_on" in changed:
        queue.refuse_cycle(tx, after)
    if tx.action.restores and changed & {"review", "reviews"} and not is_a_persons(channel_of(tx)):
        _keep_persons_verdict(before, after)
    if changed.intersection([*STATUS_FIELDS, "reviews", "submissions"]):
        (_judge_undo if tx.action.restores else _judge_move)(tx, me, before, after)
    if changed & {"review", "reviews"}:
        _judge_verdict(tx, me, before, after)


def _ending(*versions: Ticket) -> Move:
    return "terminate" if any(each.status == "terminated" for each in versions) else "cancel"


def _judge_move(tx: Transaction, me: Member, before: Ticket, after: Ticket) -> None:
    if (before.review, before.reviews) != (after.review, after.reviews):
        seconds = before.status == after.status == "closed" and is_a_persons(channel_of(tx))
        require(tx, me, "second" if seconds else "review", before)
    elif before.ended != after.ended:
        require(tx, me, _ending(after), before)
    elif (before.submission, before.submissions) != (after.submission, after.submissions):
        require(tx, me, "submit", before)
    elif after.status == "claimed":
        _judge_claim(tx, me, before)
    elif after.status == "open":
        require(tx, me, "release", before)
    else:
        raise Refused(f"No move takes {before.id} from {before.shown_status} to {after.status}.")


def _judge_claim(tx: Transaction, me: Member, ticket: Ticket) -> None:
    if ticket.status != "claimed" or ticket.hold is None:
        require(tx, me, "claim", ticket)
        if waits := queue.TicketDependencies(tx).of(ticket):
            raise Refused(f"{ticket.id} waits for {listed(waits)}.", "Claim it when that is finished.")
    elif is_holder(tx, me, ticket):
        return
    elif tx.takes_over:
        require(tx, me, "take over", ticket)
    else:
        left = ", who has left" if presence.is_absent(tx, ticket.hold) else ""
        who = f"{'You' if may(tx, me, 'take over', ticket) else 'A coordinator'} can take it"
        raise Refused(
            f"{ticket.id} is held by {holds.holder(tx, ticket.hold)}{left}.",
            f"{who} with `git oboe ticket claim {ticket.id} --take-over`.",
            f"{who} with take_over=true. Leave out ticket_id to get another.",
        )


def _judge_undo(tx: Transaction, me: Member, now: Ticket, back: Ticket) -> None:
    """Check who may undo a move: a coordinator, or whoever may make it, whatever the ticket's status."""
    move: Move = "release"
    if now.review != back.review:
        move = "review"
    elif now.ended != back.ended:
        move = _ending(now, back)
    elif now.submission != back.submission and now.holder == back.holder:
        move = "submit"
    if not me.coordinates:
        require_party(tx, me, move, now if now.hold else back)


def _keep_persons_verdict(now: Ticket, back: Ticket) -> None:
    if back.status == "closed" != now.status:
        raise Refused(f"Only a person may put back the approval of {now.id}.", "Do it at a terminal.")
    if now.latest_review and is_a_persons(now.latest_review.channel):
        raise Refused(f"A person reviewed {now.id}.", "Only a person at a terminal may overrule that.")


def _judge_verdict(tx: Transaction, me: Member, before: Ticket, after: Ticket) -> None:
    verdict = (before if tx.action.restores else after).latest_review
    if not (before.is_work_of(me.name) or after.is_work_of(me.name)):
        return
    if not tx.policy.self_review:
        raise Refused(
            f"{me.name} submitted {before.id}, and {POLICY_FILE} forbids self-review.",
            "Its creator or a coordinator, other than its holder, must review it.",
        )
    # Taking a verdict back leaves no stamp, so a submitter may take back only one that has it already.
    if not (verdict and verdict.self_reviewed):
        refusal = f"{me.name} submitted {before.id}, so someone else should review it."
        if tx.action.restores:
            raise Refused(refusal, "Ask the reviewer or a coordinator to take the verdict back.")
        raise Refused(
            refusal,
            "If there is nobody else, add --allow-self-review; the ticket is then stamped for good.",
            "If there is nobody else, pass allow_self_review=true; the ticket is then stamped for good.",
        )
