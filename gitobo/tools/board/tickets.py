"""Tools that create, claim, submit, review, end and list tickets."""

from itertools import chain
from typing import Annotated, Literal

from pydantic import Field

from gitobo.board import delegation, markdown, moves, queries, queue, views
from gitobo.board.rights import may, member
from gitobo.board.ticket import StoredStatus, Ticket
from gitobo.code.locations import location_of
from gitobo.errors import InvalidInput
from gitobo.ids import Key
from gitobo.sessions.handles import find_item, find_session
from gitobo.sessions.models import Item, Session
from gitobo.sessions.session_status import live_sessions
from gitobo.store import Snapshot, Transaction
from gitobo.text import counted, listed, one_line
from gitobo.tools.arguments import MaybeWord, NotBlank, Paged, Word, session_name
from gitobo.tools.board.common import (
    MESSAGE,
    BoardArguments,
    ByMember,
    Required,
    TextReply,
    Texts,
    shown,
    text,
)
from gitobo.tools.board.plans import PlanCreated, create_plan
from gitobo.tools.board.ticket_fields import DEFAULTS, Create, TicketFields
from gitobo.tools.common import damage
from gitobo.tools.context import Context
from gitobo.tools.declare import Page, page, reads, tool, writes

# The part of a reply that a ticket may take when it is claimed.
_TICKET_SHARE = 0.8
_NEEDED = ("title", "description", "target_url", "scope", "required_fields")


class TicketChanged(views.TicketRow, TextReply):
    pass


def _done(tx: Transaction, ticket: Ticket, action: str, outcome: str, *more: str) -> TicketChanged:
    tx.describe(f"ticket.{action}", f"{ticket.id}: {outcome} ({ticket.title})")
    first = one_line(f"{ticket.id} ({ticket.title}): {outcome}.")
    return {**views.ticket_row(tx, ticket, brief=True), "message": "\n".join(filter(None, [first, *more]))}


def _source(tx: Transaction, args: Create, item_id: int | str) -> tuple[Session, Item]:
    by_key = tx.get(Item, Key(str(item_id)))
    if args.session_file or by_key:
        session = find_session(tx, session_name(args.session_file or (by_key.session if by_key else "")))
    elif len(live := live_sessions(tx)) == 1:
        session = live[0]
    else:
        raise InvalidInput(
            f"from_item needs its session, because {len(live)} are under way.",
            "Name it with -s.",
            "Name it with session_file.",
        )
    return session, find_item(tx, session, item_id)


@writes("memory_create_ticket", render=MESSAGE)
def create_ticket(tx: Transaction, args: Create) -> TicketChanged | PlanCreated:
    """Delegate work. Needs title, description, target_url (a URL or path), scope and required_fields
    (what the submission must hold). assigned_to is an exact agent name; depends_on lists tickets to
    finish first; forbidden lists actions; selector_hints say where to look."""
    if args.tickets is not None:
        return create_plan(tx, args)
    me, fields = member(tx), args.with_defaults()
    source = None if args.from_item is None else _source(tx, args, args.from_item)
    if source:
        session, item = source
        file, now = item.extra.get("file"), location_of(tx, item)
        files = [now.path] if now and now.is_found else [file] if isinstance(file, str) else []
        from_item = {
            "title": item.title,
            "description": item.description or item.title,
            "related_files": files,
        }
        target = {"target_url": [*files, session.name][0]}
        fields = from_item | DEFAULTS | target | fields | {"from_item": item.key}
    if missing := [name for name in _NEEDED if name not in fields]:
        raise InvalidInput(f"A ticket needs {listed(missing)}.", "Give them, or make it from_item.")
    ticket = moves.create(tx, me, fields, tx.new_key())
    if source:
        delegation.hand_over(tx, *source, ticket)
    waits = queue.TicketDependencies(tx).of(ticket)
    blocks = f"{source[1].label} is blocked until it ends." if source else ""
    outcome = f"created for {ticket.assigned_to or 'anyone'}"
    return _done(tx, ticket, "create", outcome, f"It waits for {listed(waits)}." if waits else "", blocks)


class Claim(ByMember):
    ticket_id: Annotated[str | None, NotBlank] = Field(
        None, description="Leave out to take the best ready one"
    )
    take_over: bool = Field(False, description="From an absent holder, or as a coordinator")


def _cautions(tx: Transaction, ticket: Ticket) -> list[str]:
    """Warnings about dependencies that were not approved, or whose commits this checkout lacks."""
    lines = []
    for need in filter(None, (tx.get(Ticket, key) for key in ticket.depends_on)):
        work = need.latest_submission
        if need.status != "closed":
            lines.append(f"It depends on {need.id}, which is {need.shown_status}, not closed.")
        elif work and work.commit and not tx.checkout.contains(work.commit):
            at = f"{work.commit[:10]} ({work.branch or 'no branch'})"
            lines.append(one_line(f"It depends on {need.id}, whose commit {at} is not in your HEAD yet."))
    return lines


class Claimed(views.TicketView, TextReply):
    cautions: list[str]


@tool("memory_claim_ticket", render=MESSAGE)
def claim_ticket(context: Context, args: Claim) -> Claimed | TicketChanged | TextReply:
    """Take a ticket, and get its text. Claiming again marks it in_progress."""
    return context.write(lambda tx: _claim(context, tx, args), fetch_first=True)


def _claim(context: Context, tx: Transaction, args: Claim) -> Claimed | TicketChanged | TextReply:
    me = member(tx)
    before = (
        queue.find_ticket(tx, args.ticket_id) if args.ticket_id else next(queue.ready_for(tx, me.name), None)
    )
    if before is None:
        left = [each.id for each in queue.stranded(tx) if may(tx, me, "take over", each)]
        message = f"No ticket is ready for {me.name}."
        if left:
            return {"message": f"{message} Their holders have left, so you can take over: {listed(left)}."}
        return {"message": message, "advice": "Wait with memory_wait_for_event."}
    tx.takes_over = args.take_over
    ticket = moves.claim(tx, me, before)
    if ticket.started:
        return _done(tx, ticket, "start", "in_progress")
    taken = before.hold is not None
    outcome = f"claimed by {me.name}" + (f", taken over from {before.holder}" if taken else "")
    whole, cautions = views.ticket_view(tx, ticket), _cautions(tx, ticket)
    text = context.fitted(whole, markdown.ticket_page, _TICKET_SHARE)
    reply = _done(tx, ticket, "take_over" if taken else "claim", outcome, *cautions, f"\n{text}")
    claimed: Claimed = {**reply, **whole, "cautions": cautions}
    return claimed


class OnTicket(ByMember):
    ticket_id: Required


class Submit(OnTicket):
    summary: str = text(5000)
    files_changed: Texts = []
    notes: str = text(2000, "")
    stay_active: bool = Field(False, description="Otherwise you leave the board")


class Submitted(TicketChanged):
    submission: views.SubmissionView
    left_board: bool


@tool("memory_submit_ticket", render=MESSAGE)
def submit_ticket(context: Context, args: Submit) -> Submitted:
    """Hand in your ticket for review. Commit first: the branch and commit are recorded."""
    dirty = context.read(lambda view: view.checkout.uncommitted())  # slow, so outside the queue

    def change(tx: Transaction) -> Submitted:
        me, said = member(tx), args.model_dump(include={"summary", "files_changed", "notes"})
        ticket = queue.find_ticket(tx, args.ticket_id)
        ticket, left = moves.submit(tx, me, ticket, args.stay_active, uncommitted=len(dirty), **said)
        submission = views.submission_view(ticket.submissions[-1])
        lines = [
            *markdown.code_lines(submission),
            one_line(f"Uncommitted: {listed(dirty, 5)}.") if dirty else "",
        ]
        gone = f"{me.name} has left the board, and must join again to wait for the verdict." if left else ""
        reply = _done(tx, ticket, "submit", "submitted", *lines, gone)
        return {**reply, "submission": submission, "left_board": left}

    return context.write(change)


class ReviewTicket(OnTicket):
    verdict: Annotated[Literal["approve", "reject"], Word]
    review_notes: str = text(5000)
    fix_instructions: str = text(5000, "")
    allow_self_review: bool = Field(False, description="Review your own work; it is stamped")


def _consequences(tx: Transaction, ticket: Ticket) -> list[str]:
    """What else changed when the ticket finished. The caller gets no event for its own action."""
    if not ticket.is_finished:
        return []
    waits = queue.TicketDependencies(tx)
    waiting = (tx.get(Ticket, key) for key in queries.dependents(tx, ticket.key))
    ready = [each.id for each in waiting if each and each.status == "open" and not waits.of(each)]
    item = views.item_link(tx, ticket)
    returned = f"Item {item['item_id']} of {item['session_file']} is {item['status']}." if item else ""
    return [returned, f"Now ready: {listed(ready)}." if ready else ""]


def record_review(tx: Transaction, args: ReviewTicket) -> TicketChanged:
    me, approve = member(tx), args.verdict == "approve"
    ticket = queue.find_ticket(tx, args.ticket_id)
    ticket = moves.review(
        tx, me, ticket, approve, args.review_notes, args.fix_instructions, args.allow_self_review
    )
    outcome = "approved and closed" if approve else f"rejected (attempt {ticket.rejections}) and open again"
    return _done(
        tx, ticket, args.verdict, markdown.flagged(outcome, ticket.self_reviewed), *_consequences(tx, ticket)
    )


@writes("memory_review_ticket", render=MESSAGE)
def review_ticket(tx: Transaction, args: ReviewTicket) -> TicketChanged:
    """Close a submitted ticket, or send it back. For its creator or a coordinator."""
    return record_review(tx, args)


class End(OnTicket):
    reason: str = ""


def _end(tx: Transaction, args: End, move: Literal["cancel", "terminate"]) -> TicketChanged:
    me = member(tx)
    ticket = moves.end(tx, me, queue.find_ticket(tx, args.ticket_id), move, args.reason)
    return _done(tx, ticket, move, ticket.status, *_consequences(tx, ticket))


@writes("memory_cancel_ticket", render=MESSAGE, destructive=True)
def cancel_ticket(tx: Transaction, args: End) -> TicketChanged:
    """End a ticket that is not needed. For its creator, its holder or a coordinator."""
    return _end(tx, args, "cancel")


@writes("memory_terminate_ticket", render=MESSAGE, destructive=True)
def terminate_ticket(tx: Transaction, args: End) -> TicketChanged:
    """Stop work on a ticket for good. For its creator or a coordinator."""
    return _end(tx, args, "terminate")


class Update(TicketFields, OnTicket):
    release: bool = Field(False, description="Give up the claim")
    note: str | None = text(5000, None)


@writes("memory_update_ticket", render=MESSAGE)
def update_ticket(tx: Transaction, args: Update) -> TicketChanged:
    """Add a note, release a ticket, or as creator or coordinator change its fields.
    An empty assigned_to unassigns."""
    me, fields = member(tx), args.given()
    ticket = before = queue.find_ticket(tx, args.ticket_id)
    if not (fields or args.release or args.note):
        raise InvalidInput(
            f"Nothing was given to change in {ticket.id}.", "Give a note, a field, or release."
        )
    if args.release:
        ticket = moves.release(tx, me, ticket)
    if fields:
        ticket = moves.edit(tx, ticket, fields)
    if args.note:
        ticket = moves.add_note(tx, me, ticket, args.note)
    edited = [
        name for name in fields if name != "assigned_to" and getattr(before, name) != getattr(ticket, name)
    ]
    assignee = ticket.assigned_to or "anyone"
    outcomes = {
        "release": "released" if before.hold != ticket.hold else "",
        "assign": f"assigned to {assignee}" if before.assigned_to != ticket.assigned_to else "",
        "update": f"{listed(edited)} changed" if edited else "",
        "note": "note added" if args.note else "",
    }
    action = next(chain((name for name, said in outcomes.items() if said), ["update"]))
    return _done(tx, ticket, action, "; ".join(filter(None, outcomes.values())) or "unchanged")


class Get(BoardArguments):
    ticket_id: Required


@reads("memory_get_ticket", render=shown(markdown.ticket_page))
def get_ticket(view: Snapshot, args: Get) -> views.TicketView:
    """One whole ticket, with every round of review, its notes and the git diff to run."""
    return views.ticket_view(view, queue.find_ticket(view, args.ticket_id))


# No ticket rests in the last four, but On Board takes them as filters.
_Status = Literal[StoredStatus, "in_progress", "reviewing", "rejected", "in_review", "creating_report"]


class ListTickets(Paged, BoardArguments):
    status: Annotated[_Status | None, MaybeWord] = None
    assigned_to: str | None = Field(None, description="Part of the assignee's or holder's name")
    include_closed: bool = False


class TicketList(Page):
    tickets: list[views.TicketRow]


@shown
def _ticket_list(reply: TicketList) -> str:
    more = (
        f" These are not all: go on with offset={reply['next_offset']}."
        if reply["next_offset"] is not None
        else ""
    )
    return "\n".join(
        [f"{counted(reply['total'], 'ticket')}.{more}", *map(markdown.ticket_line, reply["tickets"])]
    )


@tool("memory_list_tickets", read_only=True, render=_ticket_list)
def list_tickets(context: Context, args: ListTickets) -> TicketList:
    """List unfinished tickets: critical first, then newest."""

    def look(view: Snapshot) -> TicketList:
        total, found = queries.tickets(view, args.status, args.assigned_to, args.include_closed, args.offset)
        waits = queue.TicketDependencies(view)
        rows = (views.ticket_row(view, each, waits, args.brief) for each in found)
        head, tickets = page(context, args, total, rows, damage(view))
        return {**head, **damage(view), "tickets": tickets}

    return context.read(look)
