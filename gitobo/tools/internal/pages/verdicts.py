"""The verdicts that a person can give on a page. Each is refused unless the text is still what was shown."""

from typing import Literal

from pydantic import Field

from gitobo.board.queue import find_ticket
from gitobo.board.views import review_command
from gitobo.errors import InvalidInput, Refused
from gitobo.ids import Key
from gitobo.policy import POLICY_FILE
from gitobo.replies import Reply
from gitobo.sessions.answers import Answer, by_key, record_answer
from gitobo.sessions.approvals import approve_command, stored_digest
from gitobo.sessions.comments import add_comment
from gitobo.store import Snapshot, Transaction
from gitobo.tools.arguments import Arguments
from gitobo.tools.board.tickets import ReviewTicket, record_review
from gitobo.tools.context import Context

_OUTCOMES: dict[Answer, str] = {
    "approved": "approved",
    "approved_for_later": "approved for later",
    "denied": "denied",
    "changes_requested": "sent back for changes",
}


class _Verdict(Arguments):
    digest: str
    note: str = Field("", max_length=5000)


class ItemVerdict(_Verdict):
    answer: Literal[Answer, "comment"]


class TicketVerdict(_Verdict):
    answer: Literal["approve", "reject"]
    fix: str = ""
    own: bool = False


class VerdictReply(Reply):
    message: str


def needs_signature(view: Snapshot) -> bool:
    return not view.policy.accepts("web")


def unsigned(command: str) -> Refused:
    return Refused(
        f"{POLICY_FILE} asks for a signature, which this page cannot give.", f"Run `{command}` at a terminal."
    )


def answer_item(context: Context, key: str, given: ItemVerdict) -> VerdictReply:
    def change(tx: Transaction) -> VerdictReply:
        session, item = by_key(tx, Key(key))
        if given.answer == "comment":
            add_comment(tx, item, given.note)
            return {"message": f"Your comment on item {item.id} is recorded."}
        if given.answer.startswith("approved") and needs_signature(tx):
            raise unsigned(approve_command(tx, session, item))
        # The page shows the text as it is stored, and a write may yet take a secret out of it.
        digest = stored_digest(tx, item) if given.digest == item.digest else given.digest
        item = record_answer(tx, item.key, digest, given.answer, given.note)
        return {"message": f"{item.label} is {_OUTCOMES[given.answer]}."}

    return context.write(change)


def review_ticket(context: Context, key: str, given: TicketVerdict) -> VerdictReply:
    approve = given.answer == "approve"
    if not approve and not given.note:
        raise InvalidInput("A rejection needs a reason.", "Say in the notes what is wrong.")
    notes = {
        "review_notes": given.note or "Approved",
        "fix_instructions": given.fix,
        "allow_self_review": given.own,
    }
    args = ReviewTicket.read("The form", {"ticket_id": key, "verdict": given.answer, **notes})[0]

    def change(tx: Transaction) -> VerdictReply:
        ticket = find_ticket(tx, key)
        if ticket.digest(ticket.latest_submission) != given.digest:
            raise Refused(
                f"{ticket.id} changed while it was being read, so the verdict was not recorded.",
                "Read it again.",
            )
        if approve and needs_signature(tx):
            raise unsigned(review_command(tx, ticket))
        return {"message": record_review(tx, args)["message"]}

    return context.write(change)
