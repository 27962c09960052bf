"""Turns commits of the state into the events that a waiting agent receives.

Events are derived from each commit's diff, so a writer cannot forget to send one.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TypedDict

from gitobo.board import queries, queue, rights
from gitobo.board.markdown import flagged
from gitobo.board.models import IMPORTED, Memory
from gitobo.board.rights import Member
from gitobo.board.ticket import Ticket
from gitobo.board.views import diff_command
from gitobo.ids import CommitId, Key
from gitobo.sessions.models import Hold
from gitobo.store import CommitRow, Damaged, Mark, Snapshot, split_path
from gitobo.store.marks import marked
from gitobo.text import listed, one_line

KINDS = ("ticket_created", "ticket_status_changed", "ticket_assigned", "memory_written")


class EventFacts(TypedDict, total=False):
    """What an event is about, for programs."""

    ticket_id: str
    change: str
    status: str
    memory_id: Key
    conflict_id: Key


@dataclass(frozen=True)
class BoardEvent:
    """An event whose `kind` is not in KINDS is delivered whatever kinds the agent asked for."""

    kind: str
    text: str
    is_mine: bool = True
    facts: EventFacts = field(default_factory=lambda: EventFacts())


def events_in(view: Snapshot, me: Member, logged: CommitRow) -> Iterator[BoardEvent]:
    changed = queries.changed_tickets_and_memories(view, logged.seq)
    is_merge = len(logged.parents) > 1
    if not is_merge and not changed:
        return
    entry = view.entry(logged.commit)
    who = entry.event.by.agent or entry.user
    if view.action_named(entry.event.action).is_bulk:
        yield BoardEvent("arrived", f"{one_line(entry.subject)}. List the tickets to see what came.")
        return
    if not is_merge and _is_own(me, entry.event.by.agent, entry.user):
        return
    for folder, key, old, new in changed:
        with suppress(Damaged):
            if folder == Memory.folder and new and not old:
                memory = view.version(Memory, key, new)
                text = f"Memory {key} ({memory.type}) by {memory.agent}: {memory.shown_title}"
                yield BoardEvent("memory_written", one_line(text), facts={"memory_id": key})
            elif folder == Ticket.folder and new and not is_merge:
                before = view.version(Ticket, key, old) if old else None
                yield from _on_ticket(view, me, logged, who, before, view.version(Ticket, key, new))
    touched = [(folder, key) for folder, key, _, _ in changed]
    if is_merge:  # each side may have finished one of a ticket's dependencies
        paths = (split_path(change.path) for change in view.changes(logged.parents[0], logged.commit))
        touched = [path for path in paths if path]
    yield from _turned_ready(view, me, logged, [key for folder, key in touched if folder == Ticket.folder])


def stranded_events(view: Snapshot, me: Member) -> Iterator[tuple[str, BoardEvent]]:
    """An event for each claimed ticket whose holder has left, dated at the claim.

    These are worked out on each call, since no commit records them.
    """
    for ticket in queue.stranded(view):
        if ticket.hold and ticket.hold.place != IMPORTED and ticket.holder != me.name:
            text = f"its holder {ticket.holder} has left, so it can be taken over or released"
            mine = rights.may(view, me, "release", ticket)
            yield ticket.hold.at, _about(ticket, "ticket_status_changed", "stranded", text, mine)


def _is_own(me: Member, agent: str | None, user: str) -> bool:
    return agent == me.name if me.agent else agent is None and me.name in (user, rights.script_of(user))


def _concerns(me: Member, *versions: Ticket | None) -> bool:
    return any(
        t.assigned_to is None
        or me.name in (t.assigned_to, t.created_by, t.holder, t.latest_submission and t.latest_submission.by)
        for t in versions
        if t
    )


def _about(ticket: Ticket, kind: str, change: str, text: str, is_mine: bool) -> BoardEvent:
    facts: EventFacts = {"ticket_id": ticket.id, "change": change, "status": ticket.moved_status}
    return BoardEvent(kind, one_line(f"{ticket.id} ({ticket.title}): {text}"), is_mine, facts)


def _claim(ticket: Ticket) -> Hold | None:
    """The ticket's hold without its server, since a restarted server that resumes it makes no new claim."""
    return ticket.hold and ticket.hold.but(server=None)


def _on_ticket(
    view: Snapshot, me: Member, logged: CommitRow, who: str, old: Ticket | None, new: Ticket
) -> Iterator[BoardEvent]:
    mine = _concerns(me, old, new)
    if old is None:
        waits = queue.unfinished_needs(new, partial(view.at, logged.commit, Ticket))
        text = f"created by {new.created_by} for {new.assigned_to or 'anyone'}"
        if waits:
            text += f"; waits for {', '.join(f'TK-{key}' for key in waits)}"
        yield _about(new, "ticket_created", "created", text, mine)
        return
    if old.assigned_to != new.assigned_to:
        text = f"assigned to {new.assigned_to or 'anyone'} by {who}"
        yield _about(new, "ticket_assigned", "assigned", text, mine or rights.may(view, me, "claim", new))
    if (old.moved_status, _claim(old), old.submission) != (new.moved_status, _claim(new), new.submission):
        change, details = _move(old, new)
        wakes = me.coordinates and change in ("submitted", "released")
        text = f"{old.moved_status} → {new.moved_status}, {change} by {who}{details}"
        yield _about(new, "ticket_status_changed", change, text, mine or wakes)
    if edited := [name for name in marked(Ticket, Mark.WATCHED) if getattr(old, name) != getattr(new, name)]:
        yield _about(new, "ticket_status_changed", "edited", f"{listed(edited)} changed by {who}", mine)
    known = {note.id for note in old.notes}
    for note in new.notes:
        if note.id not in known:
            yield _about(new, "ticket_status_changed", "note", f"note from {note.by}: {note.text}", mine)


def _move(old: Ticket, new: Ticket) -> tuple[str, str]:
    """The name of the change of status, and the details that the agent needs to act on it."""
    if old.review != new.review and (review := new.latest_review):
        attempt = f" (attempt {new.rejections})" if review.verdict == "rejected" else ""
        fix = f" | Fix: {review.fix_instructions}" if review.fix_instructions else ""
        return (
            review.verdict,
            f"{flagged(attempt, review.self_reviewed)}. Notes: {review.notes}{fix}",
        )
    if new.status == "submitted" and (submission := new.latest_submission):
        notes = f" | Notes: {submission.notes}" if submission.notes else ""
        command = diff_command(submission)
        see = f" | See `{command}`" if command else ""
        return "submitted", f". Summary: {submission.summary}{notes}{see}"
    if new.is_finished:
        return new.status, f". Reason: {new.ended.reason}" if new.ended and new.ended.reason else ""
    if new.status == "open":
        return "released", ""
    if old.hold and _claim(old) != _claim(new):
        return "taken over", f" from {old.holder}"
    return "started" if new.started else "claimed", ""


def _turned_ready(view: Snapshot, me: Member, logged: CommitRow, keys: list[Key]) -> Iterator[BoardEvent]:
    @cache
    def at(commit: CommitId, key: Key) -> Ticket | None:
        return view.at(commit, Ticket, key)

    def waited(commit: CommitId, key: Key) -> bool:
        ticket, lookup = at(commit, key), partial(at, commit)
        if ticket is None or not queue.unfinished_needs(ticket, lookup):
            return False
        # Walking the dependencies at every commit would be quadratic. A cycle that has been broken since is
        # no news, so only the tickets that are still on one are looked at.
        return not (queue.TicketDependencies(view).is_on_cycle(key) and queue.is_on_cycle(ticket, lookup))

    finished = [key for key in keys if (ticket := at(logged.commit, key)) and ticket.is_finished]
    for key in dict.fromkeys(
        [*keys, *(each for done in finished for each in queries.dependents(view, done))]
    ):
        ticket, earlier = at(logged.commit, key), [parent for parent in logged.parents if at(parent, key)]
        if not (ticket and earlier and ticket.status == "open"):
            continue
        if not waited(logged.commit, key) and all(waited(parent, key) for parent in earlier):
            mine = _concerns(me, ticket) or rights.may(view, me, "claim", ticket)
            text = f"ready for {ticket.assigned_to or 'anyone'} to claim"
            yield _about(ticket, "ticket_status_changed", "ready", text, mine)
