"""`git oboe search`: find items, tickets and memories with one filter."""

from collections.abc import Sequence
from typing import Annotated

from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.params import Limit, Offset, argument, text_option
from gitobo.cli.run import Run
from gitobo.cli.sessions.options import one_of
from gitobo.cli.terminal import dim, say, word
from gitobo.search.filters import from_arguments
from gitobo.text import counted, listed
from gitobo.tools import search as search_tools
from gitobo.tools.item_groups import Groups, group_items
from gitobo.tools.search import Result, Results

_KEY_DIGITS = 8
_PLURALS = {"item": "items", "ticket": "tickets", "memory": "memories"}


def result_table(results: Sequence[Result]) -> None:
    """An item's id needs its session, so its key is shown too. That names it in any session."""
    has_kinds = any(each["kind"] != "item" for each in results)
    rows = (
        [
            each["kind"] if has_kinds else "",
            each["id"],
            each["key"][:_KEY_DIGITS] if each["kind"] == "item" else "",
            word(each["status"]),
            word(each.get("approval_status", "").replace("unreviewed", "")),
            each["title"],
            listed(each.get("tags", []), 3),
        ]
        for each in results
    )
    terminal.table(
        ["Kind", "ID", "Key", "Status", "Approval", "Title", "Tags"], rows, droppable=["Tags", "Kind"]
    )


def _show_results(reply: Results) -> None:
    if not reply["total"]:
        say("Nothing matches.")
        return
    result_table(reply["results"])
    counts = (counted(number, kind, _PLURALS[kind]) for kind, number in reply["counts"].items() if number)
    say(dim(f"{', '.join(counts)}."))
    terminal.more(reply)


def _show_groups(reply: Groups, by: str) -> None:
    has_sessions = len({each["session_file"] for each in reply["groups"]}) > 1
    rows = [
        [each["count"], each["name"], each["title"], each["session_file"] if has_sessions else ""]
        for each in reply["groups"]
    ]
    if rows:
        terminal.table(["Items", by.capitalize(), "For example", "Session"], rows)
    if reply["ungrouped"]:
        say(dim(f"{counted(reply['ungrouped'], 'item has', 'items have')} no {by}."))
    elif not rows:
        say("No item matches.")


@command("search", session=True)
def search(
    run: Run,
    terms: Annotated[list[str] | None, argument("[FILTER]...", "The terms to match.")] = None,
    by: Annotated[
        str | None,
        text_option(
            "Count the matching items for each `rule` or each `file`, instead of listing them.",
            metavar="WHAT",
        ),
    ] = None,
    limit: Limit = None,
    offset: Offset = 0,
) -> None:
    """Find items, tickets and memories with a filter.

    A record must match every term of the filter. A term is a word, a "quoted phrase", or a field with a
    value, such as tag:security. The fields are status, approval, tag, rule, path, agent, since, file,
    category, session, type and kind. Put commas between values to match any of them. To exclude matches, put
    NOT before a term, or a dash before a field.

    Examples:
        git oboe search retry since:2.weeks.ago
        git oboe search path:src/billing -status:closed
        git oboe search approval:needed --by rule
    """
    text = from_arguments(terms or [])
    if by := one_of("--by", by, ("rule", "file")):
        groups = run.call(group_items, where=text, by=by, session_file=run.session)
        run.show(groups, lambda reply: _show_groups(reply, by))
    else:
        paging = {"limit": limit, "offset": offset}
        run.show(run.call(search_tools.search, query=text, session_file=run.session, **paging), _show_results)
