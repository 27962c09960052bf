"""Filters and groups the items on a session's web page, and applies one verdict to a whole group."""

from dataclasses import dataclass
from shlex import quote
from typing import Literal

from pydantic import Field

from gitobo.limits import check_batch
from gitobo.search.filters import parse_filter
from gitobo.search.matches import GroupBy, ItemGroup, Matches, grouped, in_sessions
from gitobo.search.queries import Query as ItemQuery
from gitobo.sessions import triage
from gitobo.sessions.handles import find_session, session_handle
from gitobo.sessions.models import ITEM_STATUSES, Item, Session
from gitobo.store import Snapshot, Transaction
from gitobo.text import counted, operand
from gitobo.tools.arguments import Arguments
from gitobo.tools.context import Context
from gitobo.tools.internal.pages.paging import LONGEST_FILTER
from gitobo.tools.internal.pages.verdicts import VerdictReply, needs_signature, unsigned

# The choices above a session's list, each as a term of the filter language.
CHOICES: dict[str, str] = {
    "to_review": "approval:needed",
    "open": "status:open",
    **{str(status): f"status:{status}" for status in ITEM_STATUSES},
    "all": "",
}
_EXAMPLES = 5


def matching(view: Snapshot, session: Session, where: str) -> ItemQuery:
    return Matches(view, (*parse_filter(where), in_sessions(session))).of_kind("item")


def approve_all_command(view: Snapshot, session: Session, where: str) -> str:
    sign = "--sign " if needs_signature(view) else ""
    name = operand(session_handle(view, session))
    return f"git oboe approve {sign}-s {name} --where={quote(where or 'kind:item')}"


@dataclass(frozen=True)
class Batch:
    """Items that one form decides: those that match `where`, and with a `name`, only that group of them."""

    where: str
    name: str
    count: int
    fingerprint: str
    examples: list[Item]
    # The filter term that lists the group, and the command that approves it.
    term: str
    command: str


def batch(view: Snapshot, session: Session, where: str, group: ItemGroup, by: GroupBy | None) -> Batch:
    term = group.term(by) if by else ""
    return Batch(
        where=where,
        name=group.name or "",
        count=len(group.rows),
        fingerprint=triage.fingerprint(view, group.rows),
        examples=[item for row in group.rows[:_EXAMPLES] if (item := view.get(Item, row.key))],
        term=term,
        command=approve_all_command(view, session, f"{where} {term}".strip()),
    )


class BatchVerdict(Arguments):
    """`digest` is the fingerprint of the items as they were shown."""

    answer: Literal["approve", "approve_for_later", "deny", "skip"]
    digest: str
    note: str = Field("", max_length=5000)
    where: str = Field("", max_length=2 * LONGEST_FILTER)
    by: GroupBy | None = None
    name: str = ""


def decide_batch(context: Context, key: str, given: BatchVerdict) -> VerdictReply:
    decision = triage.Decision(given.answer, given.note or None)

    def change(tx: Transaction) -> VerdictReply:
        session, where = find_session(tx, key), given.where
        rows = matching(tx, session, where).item_rows()
        if given.by:
            groups = (each for each in grouped(rows, given.by) if each.name == given.name)
            group = next(groups, ItemGroup(session.key, given.name, []))
            rows, where = group.rows, f"{where} {group.term(given.by)}".strip()
        if given.answer.startswith("approve") and needs_signature(tx):
            raise unsigned(approve_all_command(tx, session, where))
        check_batch(len(rows))
        items = [item for row in rows if (item := tx.get(Item, row.key))]
        triage.require_unchanged(tx, items, given.digest)
        decision.apply(tx, items, where or session.title)
        return {"message": f"{counted(len(items), 'item is', 'items are')} {decision.outcome}."}

    return context.write(change)
