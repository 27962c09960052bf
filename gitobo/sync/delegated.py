"""Keeps an item's status in step with the ticket that was made from it, when a merge decides the ticket.

A change to the ticket's status also changes the item. If the ticket's change loses in a merge, the item's
change must lose too.
"""

from typing import NamedTuple

from gitobo.board import delegation
from gitobo.board.kinds import TICKETS
from gitobo.board.ticket import Ticket
from gitobo.sessions.edits import edit
from gitobo.sessions.kinds import ITEMS
from gitobo.sessions.models import Item, Session
from gitobo.store import Transaction
from gitobo.sync.conflict import Conflict
from gitobo.sync.rules import Document, differ, part, with_part

_TICKET_STATUS, _ITEM_STATUS = TICKETS.groups["status"], ITEMS.groups["status"]


class Versions(NamedTuple):
    """A record on the two sides, and as the rules for one record merged it."""

    sides: list[Document]
    merged: Document


def overruled(ticket: Versions, item: Versions, known: list[Conflict]) -> tuple[Document, Conflict] | None:
    """The item with the status from the side whose ticket won, and a conflict record for the other.

    None if the item needs no such correction. The losing status is kept as a conflict because the state does
    not show whether the ticket's move wrote it or a person did.
    """
    won = int(part(ticket.merged, _TICKET_STATUS) == part(ticket.sides[1], _TICKET_STATUS))
    kept, lost = (part(item.sides[side], _ITEM_STATUS) for side in (won, 1 - won))
    if not differ(part(item.merged, _ITEM_STATUS), kept):
        return None
    followed = [
        delegation.follows(Item.model_validate(one), Ticket.model_validate(other))
        for one, other in zip(item.sides, ticket.sides, strict=True)
    ]
    conflict = Conflict.between(Item.folder, item.merged["key"], "status", kept, lost)
    # If the winner neither moved the item nor has it following, it had left the ticket before they parted.
    if followed[1 - won] and (followed[won] or conflict in known):
        return with_part(item.merged, _ITEM_STATUS, kept), conflict
    return None


def move_item_with_ticket(tx: Transaction, before: Ticket, ticket: Ticket) -> None:
    """Update the item of a ticket whose conflict of status has been settled.

    If someone has changed the item's status in the meantime, it is left alone.
    """
    item = tx.get(Item, ticket.from_item)
    session = tx.get(Session, item.session) if item else None
    if item is None or session is None or not delegation.follows(item, before):
        return
    if item.status != "pending" and delegation.follows(item, ticket):
        return
    if before.is_finished:
        reopened = edit(tx, session, item, {"status": "pending"})
        if not delegation.why_not_hand_over(tx, reopened):  # it may have been denied since
            delegation.hand_over(tx, session, reopened, ticket)
    if ticket.is_finished:
        delegation.hand_back(tx, ticket)
