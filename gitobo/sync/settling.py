"""Settling a conflict. It is a new action, so the kinds' guards judge it like any other."""

from gitobo.board.ticket import Ticket
from gitobo.errors import Refused
from gitobo.sessions.approvals import decide
from gitobo.sessions.edits import move
from gitobo.sessions.models import Item
from gitobo.store import Record, Transaction
from gitobo.sync.conflict import Settlement
from gitobo.sync.conflict_views import Dispute
from gitobo.sync.delegated import move_item_with_ticket
from gitobo.sync.rules import Document, group_of, with_part


def settle(tx: Transaction, dispute: Dispute, side: int | None) -> list[str]:
    """Give the record one side's value, or with None leave it as it is. Returns notes for the settler."""
    record, conflict = dispute.record, dispute.conflict
    current, notes = dispute.side_of(record), list[str]()
    if side is not None and side != current:
        if record is None:
            raise Refused(f"The record of {conflict.label} cannot be read.", "Run `git oboe doctor`.")
        if dispute.is_overtaken:
            raise Refused(
                f"The {conflict.group} of {record.label} has changed since, and is now neither of the two.",
                f"Accept that with `git oboe conflicts {conflict.key} --keep current`.",
            )
        wanted = tx.restoring(_with_side(dispute, record, conflict.sides[side]))
        if isinstance(record, Item) and isinstance(wanted, Item):
            wanted = _item(tx, record, wanted, notes)
        elif isinstance(record, Ticket) and isinstance(wanted, Ticket) and conflict.group == "status":
            move_item_with_ticket(tx, record, wanted)
        tx.put(wanted)
    kept = side if side is not None else current
    tx.put(conflict.but(settled=Settlement(by=tx.caller.agent or tx.user, at=tx.now(), kept=kept)))
    return notes


def _with_side(dispute: Dispute, record: Record, side: Document) -> Record:
    group = group_of(dispute.kind, dispute.conflict.group)
    try:
        return type(record).model_validate(with_part(record.document(), group, side))
    except ValueError as error:
        raise Refused(f"That value does not fit {record.label}.", "Keep the other one.") from error


def _item(tx: Transaction, now: Item, wanted: Item, notes: list[str]) -> Item:
    if (old := wanted.approval) and old != now.approval and old.status == "approved":
        # The approval is now the settler's own, and of the weakest kind: they were not shown the text.
        wanted = decide(tx, now.but(approval=None), "approved", old.mode, old.note, channel="agent")
        if now.verdict == "denied" and now.status == "skipped":  # the denial that loses had skipped it
            wanted = move(tx, wanted, "deferred" if old.mode == "delayed" else "pending")
        notes.append(
            f"{now.label} is approved only as an agent's word is, because settling does not show its text. "
            "A person can read it and run `git oboe approve`."
        )
    return wanted
