"""Finds the verdicts in a batch of item updates, so that the person who runs it can confirm them."""

from typing import NamedTuple

from gitobo.policy import is_a_persons
from gitobo.sessions.approvals import channel_of
from gitobo.sessions.approved_text import CoveredText, covered
from gitobo.sessions.edits import edit_many
from gitobo.store import Transaction
from gitobo.tools.common import session_of
from gitobo.tools.context import Context
from gitobo.tools.items import UpdateItems


class VerdictToConfirm(NamedTuple):
    label: str
    verdict: str
    text: CoveredText


class _Found(Exception):
    """Carries the verdicts out of a dry run before the guards run, which would judge them as an agent's."""

    def __init__(self, verdicts: list[VerdictToConfirm]) -> None:
        self.verdicts = verdicts


def verdicts_in(context: Context, args: UpdateItems) -> list[VerdictToConfirm]:
    """The verdicts that this batch would give, for the caller to confirm.

    There are none if the caller is not a person. A verdict is left out if the batch then edits its text.
    """

    def look(tx: Transaction) -> None:
        judged = (
            edit_many(tx, session_of(tx, args), args.items).judged if is_a_persons(channel_of(tx)) else []
        )
        current = (item for item in judged if item.approval and item.approval.digest == item.digest)
        raise _Found([VerdictToConfirm(item.label, item.verdict, covered(item)) for item in current])

    try:
        if isinstance(args.items, list):
            context.rehearse(look)
    except _Found as found:
        return found.verdicts
    return []


def as_confirmed(context: Context, verdicts: list[VerdictToConfirm]) -> Context:
    return context.with_caller(confirmed={each.text.key: each.text.digest for each in verdicts})
