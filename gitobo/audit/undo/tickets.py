"""Undo on a ticket, whose notes are never removed and whose withdrawn approval cannot be restored."""

from gitobo.board.rights import member
from gitobo.board.ticket import Note, Ticket
from gitobo.errors import Refused
from gitobo.store import Transaction


def restored(tx: Transaction, now: Ticket, back: Ticket, notes: list[Note]) -> Ticket:
    """The earlier version `back`, with a note of withdrawal for each of the undone action's `notes`."""
    me, taken, given = member(tx), now.latest_review, back.latest_review
    if given and given != taken and given.verdict == "approved":
        rounds = [review.id for review in now.reviews]
        if taken is None or rounds.index(given.id) > rounds.index(taken.id):
            raise Refused(
                f"The approval of {now.id} was taken back, and an undo cannot give it again.",
                f"Review it with `git oboe ticket review {now.id} approve NOTES`.",
            )
    for note in notes:
        if note.by != me.name and not me.coordinates:
            raise Refused(f"The note on {now.id} is {note.by}'s.", "Only they or a coordinator may undo it.")
        text = f"Withdrawn: the note of {note.by} at {note.at}."
        back = back.but(notes=[*back.notes, Note(id=tx.new_key(), by=me.name, at=tx.now(), text=text)])
    return back
