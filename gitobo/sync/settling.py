"""Settling a conflict. It is a new action, so it gives nobody a move that the tools would refuse them."""

from gitobo.board.models import Agent, Memory, Value
from gitobo.board.rights import may, member, require
from gitobo.board.ticket import TICKETS, Ticket
from gitobo.errors import Refused
from gitobo.policy import POLICY_FILE, strength
from gitobo.sessions.approvals import channel_of, decide, require_approval
from gitobo.sessions.models import Item, Session
from gitobo.store import Record, Transaction
from gitobo.sync.conflict import Settlement
from gitobo.sync.delegated import take_along
from gitobo.sync.disputes import Dispute
from gitobo.sync.rules import Document, group_of, with_part


def settle(tx: Transaction, dispute: Dispute, side: int | None) -> list[str]:
    """Give the record one side's value, or with None leave it as it is. Returns notes for the settler."""
    record, conflict = dispute.record, dispute.conflict
    current, notes = dispute.side_of(record), list[str]()
    if side is not None and side != current:
        if record is None:
            raise Refused(f"The record of {conflict.label} cannot be read.", "Run `git oboe doctor`.")
        if current is None and conflict.group in ("status", "approval", "cancellation"):
            raise Refused(
                f"The {conflict.group} of {record.label} has changed since, and is now neither of the two.",
                f"Accept that with `git oboe conflicts {conflict.key} --keep current`.",
            )
        wanted = tx.restoring(_with_side(dispute, record, conflict.sides[side]))
        if isinstance(record, Item) and isinstance(wanted, Item):
            wanted = _item(tx, record, wanted, notes)
        elif isinstance(record, Ticket) and isinstance(wanted, Ticket):
            _judge_ticket(tx, record, wanted, moves=conflict.group in TICKETS.groups)
            if conflict.group in TICKETS.groups:
                take_along(tx, record, wanted)
        elif isinstance(record, Memory | Value | Agent):
            member(tx)  # an agent must be on the board, as for any write there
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
        notes.append(
            f"{now.label} is approved only as an agent's word is, because settling does not show its text. "
            "A person can read it and run `git oboe approve`."
        )
    if wanted.status == "completed" != now.status and (session := tx.get(Session, wanted.session)):
        require_approval(tx, session, wanted)
    return wanted


def _judge_ticket(tx: Transaction, now: Ticket, wanted: Ticket, *, moves: bool) -> None:
    is_person = strength(channel_of(tx)) > strength("agent")
    if wanted.status == "closed" != now.status and not is_person:
        raise Refused(f"Only a person may close {now.label} by settling.", "Settle this at a terminal.")
    me = member(tx)
    if not moves:
        require(tx, me, "edit", now)  # never a finished one: its review covers its text
        return
    reviewed = now.review != wanted.review
    gives_way = me.name == now.holder and not (reviewed or now.is_finished or wanted.is_finished)
    if not (gives_way or may(tx, me, "edit", now.but(status="open"))):
        raise Refused(
            f"{me.name}, as {me.role}, may not settle the status of {now.id}.",
            f"Ask its creator ({now.created_by}) or a coordinator, or settle this at a terminal.",
        )
    taken = now.latest_review
    if reviewed and taken and strength(taken.channel) > strength("agent") and not is_person:
        raise Refused(f"A person reviewed {now.id}.", "Only a person at a terminal may overrule that.")
    if reviewed and me.name in (now.holder, wanted.holder) and not tx.policy.self_review:
        raise Refused(
            f"{me.name} submitted {now.id}, and {POLICY_FILE} forbids self-review.",
            "Its creator or a coordinator, other than its holder, must settle this.",
        )
