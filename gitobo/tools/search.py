"""The tool that finds records with a filter."""

from collections.abc import Sequence
from typing import Annotated, NotRequired, TypedDict

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from gitobo.board.models import Memory
from gitobo.board.ticket import Ticket
from gitobo.ids import Key
from gitobo.search.filters import KINDS, Kind, parse_filter
from gitobo.search.matches import Matches, in_sessions
from gitobo.sessions.answers import by_key
from gitobo.sessions.handles import find_session, item_handle, session_handle
from gitobo.sessions.models import Item
from gitobo.store import Snapshot
from gitobo.tools.arguments import Count, InRepository, NotBlank, Paged, session_name
from gitobo.tools.common import damage
from gitobo.tools.context import CallOrigin, Context
from gitobo.tools.declare import Page, page, tool

_USUAL_PAGE = 30


class InAnySession(InRepository):
    """Without `session_file`, every session counts."""

    session_file: Annotated[str | None, NotBlank] = None

    @property
    def origin(self) -> CallOrigin:
        return self.origin_of(self.session_file)

    def matches(self, view: Snapshot, text: str) -> Matches:
        named = [find_session(view, session_name(self.session_file))] if self.session_file else []
        return Matches(view, (*parse_filter(text), *map(in_sessions, named)))


class Search(Paged, InAnySession):
    query: str
    # The catalog that agents read spends no bytes on these: a filter can name a session, and pages are short.
    session_file: SkipJsonSchema[Annotated[str | None, NotBlank]] = None
    brief: SkipJsonSchema[bool] = False
    limit: SkipJsonSchema[Count | None] = Field(None)


class Result(TypedDict):
    kind: Kind
    id: int | str
    key: Key
    title: str
    status: str
    tags: NotRequired[list[str]]
    # These are for an item alone.
    session_file: NotRequired[str]
    approval_status: NotRequired[str]


class Results(Page):
    counts: dict[Kind, int]
    results: list[Result]


def _result(kind: Kind, name: int | str, key: Key, title: str, status: str, tags: Sequence[str]) -> Result:
    result: Result = {"kind": kind, "id": name, "key": key, "title": title, "status": status}
    return {**result, "tags": list(tags)} if tags else result


def item_result(view: Snapshot, item: Item) -> Result:
    session, _ = by_key(view, item.key)
    approval = "stale" if item.is_stale else "changes_requested" if item.change_request else item.verdict
    result = _result("item", item_handle(view, item), item.key, item.title, item.status, item.tags)
    return {**result, "session_file": session_handle(view, session), "approval_status": approval}


def result_for(view: Snapshot, kind: Kind, key: Key) -> Result | None:
    if kind == "item" and (item := view.get(Item, key)):
        return item_result(view, item)
    if kind == "ticket" and (ticket := view.get(Ticket, key)):
        return _result(kind, ticket.id, key, ticket.title, ticket.shown_status, ticket.tags)
    if kind == "memory" and (memory := view.get(Memory, key)):
        status = "archived" if memory.archived else "pinned" if memory.pinned else "live"
        return _result(kind, key, key, memory.shown_title, status, memory.tags)
    return None


@tool("oboe_search", read_only=True)
def search(context: Context, args: Search) -> Results:
    """Find items, tickets, memories by words, status: approval: tag: rule: path: agent: since:; - negates."""

    def look(view: Snapshot) -> Results:
        most = _USUAL_PAGE if args.limit is None else args.limit or None
        found = args.matches(view, args.query).page(args.offset, most, KINDS)
        rows = filter(None, (result_for(view, kind, key) for kind, key in found.keys))
        head, results = page(context, args, sum(found.counts.values()), rows, damage(view))
        return {**head, "counts": found.counts, **damage(view), "results": results}

    return context.read(look)
