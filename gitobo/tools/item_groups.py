"""The tool that counts the items that match a filter, by rule or by file."""

from typing import Annotated, TypedDict

from pydantic import Field

from gitobo.replies import Reply
from gitobo.search.matches import GroupBy, grouped
from gitobo.sessions.answers import by_key
from gitobo.sessions.handles import session_handle
from gitobo.store import Snapshot
from gitobo.tools.arguments import Word
from gitobo.tools.common import damage
from gitobo.tools.declare import reads
from gitobo.tools.search import InAnySession


class GroupItems(InAnySession):
    by: Annotated[GroupBy, Word] = "rule"
    where: str = Field("", description="A filter, as for oboe_search")


class GroupView(TypedDict):
    """`where` and `session_file` select its items. `title` is that of the first of them."""

    name: str
    count: int
    title: str
    session_file: str
    where: str


class Groups(Reply):
    groups: list[GroupView]
    # How many of the matching items have no rule, or no file.
    ungrouped: int


@reads("oboe_group_items")
def group_items(view: Snapshot, args: GroupItems) -> Groups:
    """The items that match a filter, counted by rule or by file. oboe_triage decides a group at once."""
    found = grouped(args.matches(view, args.where).of_kind("item").item_rows(), args.by)
    groups: list[GroupView] = []
    for group in found:
        if group.name:
            session, first = by_key(view, group.rows[0].key)
            groups.append(
                {
                    "name": group.name,
                    "count": len(group.rows),
                    "title": first.title,
                    "session_file": session_handle(view, session),
                    "where": f"{args.where} {group.term(args.by)}".strip(),
                }
            )
    return {"groups": groups, "ungrouped": len(found) - len(groups), **damage(view)}
