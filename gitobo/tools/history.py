"""The tool that lists who changed what in the state."""

from typing import Annotated

from pydantic import Field

from gitobo.audit.log import LogEntry, StateLog
from gitobo.board.queue import find_ticket
from gitobo.errors import InvalidInput
from gitobo.sessions.handles import find_item, find_session
from gitobo.store import Snapshot
from gitobo.tools.arguments import InRepository, ItemId, NotBlank, Paged, moment, session_name
from gitobo.tools.context import CallOrigin, Context
from gitobo.tools.declare import Page, page, tool

# An import is one commit of any size, and a reply with a budget must still hold it.
_CHANGES_IN_A_BUDGET = 20


class History(Paged, InRepository):
    session_file: str | None = None
    item_id: Annotated[ItemId | None, NotBlank] = None
    ticket_id: str | None = None
    agent: str | None = Field(None, description="Only this agent's or git user's changes")
    since: str | None = Field(None, description="ISO, or 2 days ago")
    until: str | None = None

    @property
    def origin(self) -> CallOrigin:
        return self.origin_of(self.session_file)


class HistoryReply(Page):
    events: list[LogEntry]


@tool("oboe_history", read_only=True)
def history(context: Context, args: History) -> HistoryReply:
    """Who changed what, when and on which branch, with old and new values. Newest first."""
    if args.item_id is not None and not args.session_file:
        raise InvalidInput("item_id needs session_file.", "Name the item's session too.")
    if args.ticket_id and args.session_file:
        raise InvalidInput("A ticket belongs to no session.", "Filter by one or the other.")
    since, until = moment("since", args.since), moment("until", args.until)

    def look(view: Snapshot) -> HistoryReply:
        session = (
            find_session(view, session_name(args.session_file), trimmed=True) if args.session_file else None
        )
        item = find_item(view, session, args.item_id) if session and args.item_id is not None else None
        ticket = find_ticket(view, args.ticket_id) if args.ticket_id else None
        log = StateLog(view, session, item or ticket, args.agent or None, since, until)
        budgeted = context.reply_chars and args.limit is None
        most = 0 if args.brief else _CHANGES_IN_A_BUDGET if budgeted else None
        head, events = page(context, args, log.count(), log.entries(args.offset, most))
        return {**head, "events": events}

    return context.read(look, history=True)
