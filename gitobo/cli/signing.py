"""`--sign`: show a person the text, and have their own key vouch for their verdict on it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout

from gitobo.audit import signatures
from gitobo.audit.signers_here import signers_here
from gitobo.board import moves
from gitobo.board.queue import find_ticket
from gitobo.board.rights import member
from gitobo.cli import terminal
from gitobo.cli.run import BadUsage, Json, Run
from gitobo.errors import InvalidInput
from gitobo.sessions.approvals import as_stored, verdict_changes
from gitobo.sessions.covered import Covered, covered, labelled
from gitobo.sessions.edits import edit
from gitobo.store import Record, Seal, Transaction
from gitobo.times import now
from gitobo.tools import items as item_tools
from gitobo.tools.board import tickets as ticket_tools
from gitobo.tools.board.tickets import ReviewTicket
from gitobo.tools.common import item_of
from gitobo.tools.items import SetApproval


def signing_key(run: Run) -> str:
    return signatures.signing_key(run.context.store().repo)


@contextmanager
def _holding(run: Run, seal: Seal) -> Iterator[None]:
    run.context = run.context.with_caller(seal=seal)
    try:
        yield
    finally:
        run.context = run.context.with_caller(seal=None)


@contextmanager
def sealed(run: Run, text: Covered, verdict: str) -> Iterator[None]:
    """Sign a verdict on text that has been shown. The call inside records it."""
    seal = signatures.sign(signing_key(run), text.key, text.digest, verdict)
    with _holding(run, seal):
        yield
    _warn_if_unlisted(run, seal)


def _warn_if_unlisted(run: Run, seal: Seal) -> None:
    """The verdict is recorded by now, so nothing here is an error."""
    try:
        name, signers = signers_here(run.context.store().repo.root)
    except InvalidInput as error:
        terminal.complain("warning", error.message, error.hint)
        return
    if signers and signatures.signer(seal, signers) is None:
        terminal.complain(
            "warning",
            f"Your key is not in {name}, so `git oboe check` will not count this signature.",
            "Have it added on the base branch.",
        )


@contextmanager
def _signed(
    run: Run,
    verdict: str,
    read: Callable[[Transaction], tuple[Record, Covered]],
    rehearse: Callable[[Transaction], object],
) -> Iterator[None]:
    """Show what `read` finds, ask if someone is there, and sign it.

    `rehearse` makes the change in a dry run first, so that no passphrase is typed for a refusal.
    """
    signing_key(run)
    store, context = run.context.store(), run.context
    record, text = store.write(context.caller, read, dry_run=True).value
    with _holding(run, Seal(text.key, text.digest, verdict, now(), "")):
        run.context.rehearse(rehearse)
    with redirect_stdout(sys.stderr):  # beside the question, and clear of --json
        terminal.say(terminal.bold(record.label))
        terminal.fields(text.text)
        terminal.say()
    if terminal.is_attended() and not terminal.confirm(f"Sign this text as {verdict}?"):
        terminal.complain("note", "Nothing was signed or changed.")
        raise SystemExit(1)
    with sealed(run, text, verdict):
        yield


def sign_item(run: Run, given: Json) -> Json:
    """oboe_set_approval, signed."""
    args = SetApproval.read("approve", given)[0]
    if args.approval_status == "unreviewed":
        raise BadUsage("Only approved and denied can be signed.", "Leave out --sign to withdraw a decision.")
    changes = verdict_changes(args.approval_status, args.approval_mode, args.lifecycle_status)

    def read(tx: Transaction) -> tuple[Record, Covered]:
        item = as_stored(tx, item_of(tx, args)[1])
        return item, covered(item)

    with _signed(run, args.approval_status, read, lambda tx: edit(tx, *item_of(tx, args), changes)):
        return dict(run.call(item_tools.set_approval, **given))


def sign_review(run: Run, given: Json) -> Json:
    """memory_review_ticket, signed."""
    args = ReviewTicket.read("ticket review", given)[0]
    approve = args.verdict == "approve"

    def read(tx: Transaction) -> tuple[Record, Covered]:
        ticket = find_ticket(tx, args.ticket_id)
        text = {"Title": ticket.title, "Description": ticket.description}
        if work := ticket.latest_submission:
            text |= {"Summary": work.summary, "Notes": work.notes}
            text |= {"Files": "\n".join(work.files_changed), "Commit": work.commit or ""}
        return ticket, Covered(ticket.key, ticket.digest(work), labelled(text))

    def rehearse(tx: Transaction) -> None:
        moves.review(tx, member(tx), find_ticket(tx, args.ticket_id), approve, "", "", args.allow_self_review)

    with _signed(run, "approved" if approve else "rejected", read, rehearse):
        return dict(run.call(ticket_tools.review_ticket, **given))
