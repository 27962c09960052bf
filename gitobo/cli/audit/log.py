"""`git oboe log`: who changed what in the state."""

from typing import Annotated

from gitobo.audit.log import LogEntry, RecordChange
from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.params import Limit, Offset, flag, text_option
from gitobo.cli.run import Run
from gitobo.cli.sessions.options import session_of
from gitobo.cli.terminal import Styled, dim, say
from gitobo.text import one_line, quoted
from gitobo.tools.history import HistoryReply, history

_ON_A_TERMINAL = 20
_SHOWN_CHANGES = 8
# Times, places and digests follow from the heading, and --json has them.
_BOOKKEEPING = ("_at", ".at", ".place", ".digest", ".signature", ".id", "base", "submission", "review")
_ONLY_ADDED_TO = ("submissions.", "reviews.", "notes.")


def _name(change: RecordChange) -> str:
    handle = change.get("item_id", change.get("id", change.get("session_file") or change["key"]))
    return one_line(f"{change['kind']} {handle}")


def _value(field: str, value: object) -> str:
    if value is None:
        return "(none)"
    if field == "handed_off_at":
        return terminal.when(str(value))
    return (
        str(value)[:10] if field.startswith("submissions.") and field.endswith(".commit") else quoted(value)
    )


def _change(change: RecordChange, alone: bool) -> None:
    if "fields" not in change:
        say(
            f"  {_name(change)} {change['change']}",
            f": {one_line(change['title'], 80)}" if change.get("title") else "",
        )
        return
    fields = change["fields"]
    for field in [name for name in fields if not name.endswith(_BOOKKEEPING)] or fields:
        old, new = (_value(field, value) for value in fields[field].values())
        is_entry = change["kind"] == "ticket" and field.startswith(_ONLY_ADDED_TO)
        was = "" if is_entry and fields[field]["from"] is None else f"{old} → "
        say("  " if alone else f"  {_name(change)} ", f"{one_line(field)}: ", dim(was), new)


def _event(event: LogEntry) -> None:
    say(Styled(event["commit"][:8], "yellow"), " ", event["subject"])
    how = " ".join(filter(None, [event["via"], event["client"] and f"({event['client']})"]))
    facts = [terminal.when(event["at"]), f"by {event['agent'] or event['user']}", how and f"via {how}"]
    say(dim("  " + one_line(" ".join(filter(None, [*facts, event["branch"] and f"on {event['branch']}"])))))
    for change in event["changes"][:_SHOWN_CHANGES]:
        _change(change, alone=event["total_changes"] == 1)
    if (rest := event["total_changes"] - _SHOWN_CHANGES) > 0:
        say(dim(f"  and {rest:,} more records"))


def _log(reply: HistoryReply) -> None:
    if not reply["events"]:
        say("Nothing is recorded.")
    elif "changes" not in reply["events"][0]:
        rows = (
            [Styled(e["commit"][:8], "yellow"), terminal.when(e["at"]), e["agent"] or e["user"], e["subject"]]
            for e in reply["events"]
        )
        terminal.table(["Commit", "When", "Who", "What"], rows, droppable=["When"])
    else:
        for number, event in enumerate(reply["events"]):
            if number:
                say()
            _event(event)
    terminal.more(reply)


@command("log", session=True)
def log(
    run: Run,
    item: Annotated[str | None, text_option("Show only changes to this item.", metavar="ID")] = None,
    ticket: Annotated[str | None, text_option("Show only changes to this ticket.", metavar="ID")] = None,
    since: Annotated[
        str | None, text_option("Show only changes made at or after this date or time.", metavar="DATE")
    ] = None,
    until: Annotated[
        str | None, text_option("Show only changes made before this date or time.", metavar="DATE")
    ] = None,
    limit: Limit = None,
    offset: Offset = 0,
    brief: Annotated[bool, flag("Print one line for each change.", "--oneline", "--brief")] = False,
) -> None:
    """Show who changed what in the state, newest first.

    Here -s and --agent are filters: they keep the changes to that session, or by that agent. A terminal shows
    the latest 20 changes unless you give -n, and a pipe gets them all.

    Examples:
        git oboe log --item 3
        git oboe log --oneline --since "2 days ago" --agent coder
    """
    if limit is None and terminal.width() and not run.as_json:
        limit = _ON_A_TERMINAL
    filters = {"session_file": session_of(run) if item else run.session, "item_id": item, "agent": run.agent}
    paging = {"limit": limit, "offset": offset, "brief": brief}
    run.show(run.call(history, ticket_id=ticket, since=since, until=until, **filters, **paging), _log)
