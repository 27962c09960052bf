"""`--sign`: show a person the text, ask, and record their verdict with a signature."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import Any

from gitobo.cli import terminal
from gitobo.cli.run import BadUsage, Run
from gitobo.replies import R
from gitobo.tools import Tool
from gitobo.tools.board.tickets import ReviewTicket, review_ticket
from gitobo.tools.internal import signing
from gitobo.tools.items import ApprovalUpdated, SetApproval, set_approval
from gitobo.tools.triage import Triage, Triaged, triage_items

_UNSIGNABLE = BadUsage("Only approved and denied can be signed.", "Leave out --sign to withdraw a decision.")


def show_texts(to_sign: signing.ToSign) -> None:
    with redirect_stdout(sys.stderr):  # beside the question, and clear of --json
        for label, text in to_sign.texts:
            terminal.say(terminal.bold(label))
            terminal.fields(text.text)
            terminal.say()


def confirm_signing(to_sign: signing.ToSign) -> bool:
    texts = "this text" if len(to_sign.texts) == 1 else f"these {len(to_sign.texts):,} texts"
    return terminal.confirm(f"Sign {texts} as {to_sign.verdict}?")


def _call_signed(
    run: Run, to_sign: signing.ToSign, tool: Tool[R], given: Mapping[str, object], ask: bool = True
) -> R:
    show_texts(to_sign)
    if ask and terminal.is_attended() and not confirm_signing(to_sign):
        terminal.complain("note", "Nothing was signed or changed.")
        raise SystemExit(1)
    context = signing.sign(run.context, to_sign)
    reply = tool.call(context, given)
    if problem := signing.signer_problem(context):
        terminal.complain("warning", problem.message, problem.hint)
    return reply


def sign_item(run: Run, given: Mapping[str, object]) -> ApprovalUpdated:
    """oboe_set_approval, signed."""
    args = SetApproval.read("approve", given)[0]
    if args.approval_status == "unreviewed":
        raise _UNSIGNABLE
    return _call_signed(run, signing.item_to_sign(run.context, args), set_approval, given)


def sign_items(run: Run, given: Mapping[str, object], ask: bool) -> Triaged:
    """oboe_triage, signed."""
    if given["action"] == "withdraw":
        raise _UNSIGNABLE
    matched = run.call(triage_items, **given, dry_run=True)
    if not matched["matched"]:
        return run.call(triage_items, **given, fingerprint=matched["fingerprint"])
    if ask and given["where"] is not None and not terminal.is_attended():
        raise BadUsage("Nothing was signed, since there is no terminal to ask at.", "Add --yes to go ahead.")
    given = {**given, "fingerprint": matched["fingerprint"]}
    to_sign = signing.items_to_sign(run.context, Triage.read("--sign", given)[0])
    return _call_signed(run, to_sign, triage_items, given, ask)


def sign_review(run: Run, given: Mapping[str, object]) -> Mapping[str, Any]:
    """memory_review_ticket, signed."""
    args = ReviewTicket.read("ticket review", given)[0]
    return _call_signed(run, signing.ticket_to_sign(run.context, args), review_ticket, given)
