"""The two things that a person can do on the page. Each is for the text that was shown, or is refused."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import Field

from gitobo.board.queue import find_ticket
from gitobo.board.ticket import Ticket
from gitobo.errors import InvalidInput, Refused
from gitobo.policy import POLICY_FILE
from gitobo.sessions.answers import Answer, by_key, record_answer
from gitobo.sessions.approvals import approve_command, stored_digest
from gitobo.store import Snapshot, Transaction
from gitobo.text import listed
from gitobo.tools import Context, Reply, find_tool
from gitobo.tools.arguments import Arguments
from gitobo.tools.context import R


@dataclass(frozen=True)
class Person(Context):
    """Whoever is at the page. `check` runs first in the transaction of any tool that is called."""

    check: Callable[[Transaction], None] = lambda tx: None

    def write(self, change: Callable[[Transaction], R], **how: bool) -> R:
        def checked(tx: Transaction) -> R:
            self.check(tx)
            return change(tx)

        return super().write(checked, **how)


class _Verdict(Arguments):
    digest: str
    note: str = Field("", max_length=5000)


class _OnItem(_Verdict):
    answer: Answer


class _OnTicket(_Verdict):
    answer: Literal["approve", "reject"]
    fix: str = ""
    own: bool = False


def needs_signature(view: Snapshot) -> bool:
    return not view.policy.accepts("web")


def review_command(ticket: Ticket) -> str:
    return f"git oboe ticket review --sign {ticket.id} approve Approved"


def _unsigned(command: str) -> Refused:
    return Refused(
        f"{POLICY_FILE} asks for a signature, which this page cannot give.", f"Run `{command}` at a terminal."
    )


def _said(reply: Reply) -> str:
    secrets = reply.get("redacted")
    return str(reply["message"]) + (f"\nSecrets were left out: {listed(secrets)}." if secrets else "")


def answer_item(person: Person, key: str, form: Mapping[str, str]) -> str:
    given = _OnItem.read("The form", form)[0]

    def change(tx: Transaction) -> Reply:
        session, item = by_key(tx, key)
        if given.answer != "denied" and needs_signature(tx):
            raise _unsigned(approve_command(tx, session, item))
        # The page shows the text as it is stored, and a write may yet take a secret out of it.
        digest = stored_digest(tx, item) if given.digest == item.digest else given.digest
        item = record_answer(tx, key, digest, given.answer, given.note)
        return {"message": f"{item.label} is {given.answer.replace('_', ' ')}."}

    return _said(person.write(change))


def review_ticket(person: Person, key: str, form: Mapping[str, str]) -> str:
    given = _OnTicket.read("The form", form)[0]
    if given.answer == "reject" and not given.note:
        raise InvalidInput("A rejection needs a reason.", "Say in the notes what is wrong.")

    def check(tx: Transaction) -> None:
        ticket = find_ticket(tx, key)
        if ticket.digest(ticket.latest_submission) != given.digest:
            raise Refused(
                f"{ticket.id} changed while it was being read, so the verdict was not recorded.",
                "Read it again.",
            )
        if given.answer == "approve" and needs_signature(tx):
            raise _unsigned(review_command(ticket))

    arguments = {
        "ticket_id": key,
        "verdict": given.answer,
        "review_notes": given.note or "Approved",
        "fix_instructions": given.fix,
        "allow_self_review": given.own,
    }
    return _said(find_tool("memory_review_ticket").call(replace(person, check=check), arguments))
