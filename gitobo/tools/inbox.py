"""The tool that lists everything that waits for a person, each with the command that deals with it."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Literal, NamedTuple, NotRequired, TypedDict

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from gitobo.board import queries as board_queries
from gitobo.board.queue import stranded
from gitobo.board.ticket import Ticket
from gitobo.board.views import review_command
from gitobo.git.repo import Repo
from gitobo.ids import Key
from gitobo.sessions import holds, queries
from gitobo.sessions.answers import by_key
from gitobo.sessions.approvals import approve_command
from gitobo.sessions.handles import item_operands, session_handle
from gitobo.sessions.models import Item, Session
from gitobo.sessions.questions import OpenQuestion, open_questions
from gitobo.sessions.undecided import policy_level
from gitobo.signoff.requests import Requests
from gitobo.store import Snapshot
from gitobo.sync import conflict_views
from gitobo.sync import queries as sync_queries
from gitobo.text import counted, operand
from gitobo.tools.arguments import Count, InRepository, Paged
from gitobo.tools.common import damage
from gitobo.tools.context import Context
from gitobo.tools.declare import Page, page, tool

EntryKind = Literal["question", "signoff", "submission", "conflict", "abandoned", "approval"]
HEADINGS: dict[EntryKind, str] = {
    "question": "Questions from agents",
    "signoff": "Code to sign off",
    "submission": "Tickets to review",
    "conflict": "Conflicts",
    "abandoned": "Abandoned work",
    "approval": "Items to review",
}

_USUAL_PAGE = 50


class InboxEntry(TypedDict):
    """One thing that waits for a person. `about` names it, and `why` says why it is waiting."""

    kind: EntryKind
    about: str
    title: str
    why: str
    # The command that settles it, and one that only shows it.
    command: str
    show_command: NotRequired[str]
    since: NotRequired[str]
    # An agent is blocked on it at this moment.
    agent_is_waiting: NotRequired[bool]
    # Of the item, ticket or conflict, or for approvals of the session.
    key: NotRequired[Key]
    session_file: NotRequired[str]
    # How many of the session's items need a verdict.
    items: NotRequired[int]
    # The digest of the text that a review of the submission covers.
    digest: NotRequired[str]


class _Section(NamedTuple):
    """One kind of inbox entry. Its entries are built lazily, only as far as a page reads them."""

    total: int
    entries: Iterable[InboxEntry]


def _about_item(
    view: Snapshot, kind: EntryKind, session: Session, item: Item, why: str, command: str
) -> InboxEntry:
    return {
        "kind": kind,
        "about": f"{item.label} of {session.title}",
        "title": item.title,
        "why": why,
        "command": command,
        "show_command": f"git oboe show {item_operands(view, session, item)}",
        "key": item.key,
        "session_file": session_handle(view, session),
    }


def _about_ticket(kind: EntryKind, ticket: Ticket, why: str, command: str) -> InboxEntry:
    return {
        "kind": kind,
        "about": ticket.id,
        "title": ticket.title,
        "why": why,
        "command": command,
        "show_command": f"git oboe ticket show {ticket.id}",
        "key": ticket.key,
    }


def _question(view: Snapshot, question: OpenQuestion) -> InboxEntry:
    session, item, asker, asked_at, is_waiting = question
    why = f"{asker or 'An agent'} {'is waiting' if is_waiting else 'has asked'} for your answer"
    entry = _about_item(view, "question", session, item, why, approve_command(view, session, item))
    return {**entry, "since": asked_at, "agent_is_waiting": is_waiting}


def _signoffs(repo: Repo, view: Snapshot) -> Iterator[InboxEntry]:
    if not Requests(view.local_dir).all():
        return
    from gitobo.tools.internal.signoffs import pending_requests  # which loads all of `check`

    for each in pending_requests(repo, view):
        yield {
            "kind": "signoff",
            "about": each["range"],
            "title": each["subject"],
            "why": f"{each['by']} has asked for a sign-off",
            "command": each["command"],
            "since": each["at"],
        }


def _submission(view: Snapshot, ticket: Ticket) -> InboxEntry:
    work = ticket.latest_submission
    if ticket.status == "submitted":
        why = f"{work.by if work else 'Its holder'} has submitted it"
    else:
        why = "It is closed, but lacks the approval that the policy asks for"
    entry = _about_ticket("submission", ticket, why, review_command(view, ticket))
    return {**entry, "since": work.at if work else ticket.created_at, "digest": ticket.digest(work)}


def _conflict(dispute: conflict_views.Dispute) -> InboxEntry:
    conflict, record = dispute.conflict, dispute.record
    return {
        "kind": "conflict",
        "about": record.label if record else conflict.record,
        "title": getattr(record, "title", ""),
        "why": f"Two clones changed its {conflict.group} differently",
        "command": f"git oboe conflicts {conflict.key}",
        "show_command": f"git oboe conflicts {conflict.key}",
        "key": conflict.key,
    }


def _abandoned(view: Snapshot) -> Iterator[InboxEntry]:
    for ticket in stranded(view):
        why = f"{ticket.holder or 'Its holder'} has left"
        command = f"git oboe ticket update {ticket.id} --release"
        yield {
            **_about_ticket("abandoned", ticket, why, command),
            "since": ticket.hold.at if ticket.hold else "",
        }
    for item in queries.held_items(view):
        if item.hold and holds.is_abandoned(view, item.hold):
            session = by_key(view, item.key)[0]
            why = f"It was started by {holds.holder(view, item.hold)}, who seems to have gone"
            command = f"git oboe update {item_operands(view, session, item)} status pending"
            yield {**_about_item(view, "abandoned", session, item, why, command), "since": item.hold.at}


def _approvals(view: Snapshot, counts: dict[Key, int]) -> Iterator[InboxEntry]:
    for key, number in counts.items():
        if session := view.get(Session, key):
            name = session_handle(view, session)
            yield {
                "kind": "approval",
                "about": name,
                "title": session.title,
                "why": f"{counted(number, 'item needs', 'items need')} a verdict",
                "command": f"git oboe review -s {operand(name)}",
                "show_command": f"git oboe list -s {operand(name)} --where approval:needed",
                "since": session.created_at,
                "key": key,
                "session_file": name,
                "items": number,
            }


def _sections(repo: Repo, view: Snapshot) -> dict[EntryKind, _Section]:
    """The inbox's sections, beginning with those that block an agent."""
    questions, signoffs, abandoned = open_questions(view), [*_signoffs(repo, view)], [*_abandoned(view)]
    submitted = board_queries.in_column(view, "to_review")
    undecided = queries.counts_up_to_review_level(view, policy_level(view))
    conflicts = map(_conflict, conflict_views.unsettled(view))
    return {
        "question": _Section(len(questions), (_question(view, each) for each in questions)),
        "signoff": _Section(len(signoffs), signoffs),
        "submission": _Section(submitted.total, (_submission(view, each) for each in submitted.rest)),
        "conflict": _Section(sync_queries.count_open_conflicts(view), conflicts),
        "abandoned": _Section(len(abandoned), abandoned),
        "approval": _Section(len(undecided), _approvals(view, undecided)),
    }


class Inbox(Paged, InRepository):
    limit: SkipJsonSchema[Count | None] = Field(None)
    brief: SkipJsonSchema[bool] = False


class InboxReply(Page):
    counts: dict[EntryKind, int]
    entries: list[InboxEntry]


def read_inbox(context: Context, view: Snapshot, args: Inbox) -> InboxReply:
    sections = _sections(context.store().repo, view)
    counts = {kind: section.total for kind, section in sections.items()}
    end = args.offset + _USUAL_PAGE if args.limit is None else None
    rest = islice(chain.from_iterable(section.entries for section in sections.values()), args.offset, end)
    head, entries = page(context, args, sum(counts.values()), rest, {"counts": counts, **damage(view)})
    return {**head, "counts": counts, **damage(view), "entries": entries}


@tool("oboe_inbox", read_only=True)
def inbox(context: Context, args: Inbox) -> InboxReply:
    """What waits for the user."""
    return context.read(lambda view: read_inbox(context, view, args))
