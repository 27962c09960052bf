"""Hands a session item over as a ticket, and updates the item when that ticket ends."""

from gitobo.board.ticket import Ticket
from gitobo.errors import Refused
from gitobo.sessions import holds
from gitobo.sessions.approvals import why_approval_is_lacking
from gitobo.sessions.edits import edit
from gitobo.sessions.models import Item, Session
from gitobo.store import Redactor, Transaction


def why_not_hand_over(tx: Transaction, item: Item) -> Refused | None:
    if not item.is_open or item.verdict == "denied":
        state = "denied" if item.is_open else item.status
        return Refused(
            f"{item.label} is {state}, so there is nothing to hand over.", "Reopen or approve it first."
        )
    if item.hold and holds.is_anothers(tx, item.hold):
        return Refused(f"{item.label} is held by {holds.holder(tx, item.hold)}.", "Take it over first.")
    return None


def hand_over(tx: Transaction, session: Session, item: Item, ticket: Ticket) -> None:
    """Block the item until the ticket ends."""
    if refusal := why_not_hand_over(tx, item):
        raise refusal
    blocker = {"type": "ticket", "ticket_id": ticket.id, "summary": f"Handed over as ticket {ticket.id}"}
    edit(tx, session, item, {"status": "blocked", "blocker": blocker})


def hand_back(tx: Transaction, ticket: Ticket) -> Item | None:
    """Complete the item that a finished ticket was made from, or make it pending again.

    If someone has changed the item's status since it was handed over, it is left alone.
    """
    item = tx.get(Item, ticket.from_item)
    session = tx.get(Session, item.session) if item else None
    if item is None or session is None or item.awaits != ticket.id:
        return None
    # The team's policy may want an approval that the item lacks.
    if (
        ticket.status == "closed"
        and (submission := ticket.latest_submission)
        and not why_approval_is_lacking(tx, item)
    ):
        return edit(tx, session, item, {"status": "completed", "resolution": submission.summary})
    return edit(tx, session, item, {"status": "pending"})


def follows(item: Item, ticket: Ticket) -> bool:
    """Whether the item is in the state that `hand_over` or `hand_back` would give it for this ticket."""
    if not ticket.is_finished:
        return item.awaits == ticket.id
    if item.status == "completed" and ticket.status == "closed" and ticket.latest_submission:
        # A summary may hold a secret that was not known when it was stored, but was when it was copied.
        summary = ticket.latest_submission.summary
        return (item.resolution or "") in (summary, Redactor().clean(summary))
    return item.status == "pending"
