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


def _call_signed(run: Run, to_sign: signing.ToSign, tool: Tool[R], given: Mapping[str, object]) -> R:
    with redirect_stdout(sys.stderr):  # beside the question, and clear of --json
        terminal.say(terminal.bold(to_sign.label))
        terminal.fields(to_sign.text.text)
        terminal.say()
    if terminal.is_attended() and not terminal.confirm(f"Sign this text as {to_sign.verdict}?"):
        terminal.complain("note", "Nothing was signed or changed.")
        raise SystemExit(1)
    context = signing.sign(run.context, to_sign.text, to_sign.verdict)
    reply = tool.call(context, given)
    if problem := signing.signer_problem(context):
        terminal.complain("warning", problem.message, problem.hint)
    return reply


def sign_item(run: Run, given: Mapping[str, object]) -> ApprovalUpdated:
    """oboe_set_approval, signed."""
    args = SetApproval.read("approve", given)[0]
    if args.approval_status == "unreviewed":
        raise BadUsage("Only approved and denied can be signed.", "Leave out --sign to withdraw a decision.")
    return _call_signed(run, signing.item_to_sign(run.context, args), set_approval, given)


def sign_review(run: Run, given: Mapping[str, object]) -> Mapping[str, Any]:
    """memory_review_ticket, signed."""
    args = ReviewTicket.read("ticket review", given)[0]
    return _call_signed(run, signing.ticket_to_sign(run.context, args), review_ticket, given)
