"""Signing a verdict: the text to show a person, and their key's signature on it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitobo.board import moves
from gitobo.board.queue import find_ticket
from gitobo.board.rights import member
from gitobo.errors import InvalidInput, NotFound, OboeError
from gitobo.ids import Key
from gitobo.limits import SIGNED_AT_ONCE
from gitobo.sessions.approvals import as_stored, verdict_changes
from gitobo.sessions.approved_text import CoveredText, covered, labelled
from gitobo.sessions.edits import edit
from gitobo.sessions.models import Item
from gitobo.signing import seals, signatures
from gitobo.signing.signers import signers_here
from gitobo.store import Transaction
from gitobo.tools.board.tickets import ReviewTicket
from gitobo.tools.common import item_of
from gitobo.tools.context import Context
from gitobo.tools.items import SetApproval
from gitobo.tools.triage import Triage, select


class ToSign(NamedTuple):
    """One verdict on the texts of some records, each under the label that names it."""

    texts: list[tuple[str, CoveredText]]
    verdict: str

    @property
    def digests(self) -> dict[Key, str]:
        return {text.key: text.digest for _, text in self.texts}


def signing_key(context: Context) -> str:
    """The key that the caller has named for signing. Raises if there is none."""
    return signatures.signing_key(context.store().repo)


def _after_dry_run(
    context: Context, read: Callable[[Transaction], ToSign], change: Callable[[Transaction], object]
) -> ToSign:
    """Return what is to be signed, once a dry run with an empty signature has been accepted.

    That way nobody types a passphrase only to be refused.
    """
    signing_key(context)
    found = context.rehearse(read)
    context.with_caller(seals=seals.unsigned(found.digests, found.verdict)).rehearse(change)
    return found


def item_to_sign(context: Context, args: SetApproval) -> ToSign:
    changes = verdict_changes(args.approval_status, args.approval_mode, args.lifecycle_status)

    def read(tx: Transaction) -> ToSign:
        item = as_stored(tx, item_of(tx, args)[1])
        return ToSign([(item.label, covered(item))], args.approval_status)

    return _after_dry_run(context, read, lambda tx: edit(tx, *item_of(tx, args), changes))


def texts_of(tx: Transaction, items: Sequence[Item], verdict: str) -> ToSign:
    if len(items) > SIGNED_AT_ONCE:
        raise InvalidInput(
            f"These are {len(items):,} items, and at most {SIGNED_AT_ONCE:,} can be signed at once.",
            "Narrow the filter, as with path: or rule:.",
        )
    return ToSign([(item.label, covered(as_stored(tx, item))) for item in items], verdict)


def items_to_sign(context: Context, args: Triage) -> ToSign:
    def read(tx: Transaction) -> ToSign:
        return texts_of(tx, select(tx, args).items, "denied" if args.action == "deny" else "approved")

    return _after_dry_run(context, read, lambda tx: args.decision.apply(tx, select(tx, args).items, ""))


def ticket_to_sign(context: Context, args: ReviewTicket) -> ToSign:
    approve = args.verdict == "approve"

    def read(tx: Transaction) -> ToSign:
        ticket = find_ticket(tx, args.ticket_id)
        fields = {"Title": ticket.title, "Description": ticket.description}
        if work := ticket.latest_submission:
            fields |= {"Summary": work.summary, "Notes": work.notes}
            fields |= {"Files": "\n".join(work.files_changed), "Commit": work.commit or ""}
        text = CoveredText(ticket.key, ticket.digest(work), labelled(fields))
        return ToSign([(ticket.label, text)], "approved" if approve else "rejected")

    def change(tx: Transaction) -> None:
        moves.review(tx, member(tx), find_ticket(tx, args.ticket_id), approve, "", "", args.allow_self_review)

    return _after_dry_run(context, read, change)


def sign(context: Context, to_sign: ToSign) -> Context:
    """The context in which to record this verdict as signed. This may ask for a passphrase."""
    return context.with_caller(seals=seals.sign(signing_key(context), to_sign.digests, to_sign.verdict))


def signer_problem(context: Context) -> OboeError | None:
    """Why `check` would not count the caller's signature, if it would not. The verdict is recorded anyway."""
    if (seal := next(iter(context.caller.seals.values()), None)) is None:
        return None
    try:
        name, signers = signers_here(context.store().repo.root)
    except InvalidInput as error:
        return error
    if signers and seals.signer(seal, signers) is None:
        return NotFound(
            f"Your key is not in {name}, so `git oboe check` will not count this signature.",
            "Have it added on the base branch.",
        )
    return None
