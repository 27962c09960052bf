"""Commands on whole sessions."""

from collections.abc import Mapping
from typing import Annotated

from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.params import DryRun, Limit, Offset, Private, argument, flag, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.sessions.options import (
    InputFile,
    Items,
    given_items,
    new_name,
    one_of,
    only_session,
    session_of,
)
from gitobo.cli.terminal import bold, dim, say, word
from gitobo.importers.sarif.counts import ScanCounts
from gitobo.sessions.models import ITEM_STATUSES, SESSION_STATUSES
from gitobo.sessions.views import StatusView
from gitobo.text import counted, listed, one_line
from gitobo.tools import sessions as session_tools
from gitobo.tools.arguments import moment
from gitobo.tools.internal.session_choice import awaited_children, live_sessions
from gitobo.tools.status import OpenSessions, open_sessions

Title = Annotated[str, text_option("The new session's title. By default, its name.", "--title")]
Description = Annotated[str, text_option("What the session is for.", "--description")]


@command("sessions")
def sessions(
    run: Run,
    status: Annotated[
        str | None,
        text_option(
            "List only sessions that are active, paused, completed or cancelled. `incomplete` means "
            "active or paused, with an open item.",
            metavar="STATUS",
        ),
    ] = None,
    active: Annotated[bool, flag("The same as --status active.", "--active")] = False,
    limit: Limit = None,
    offset: Offset = 0,
) -> None:
    """List the review sessions, oldest first.

    Examples:
        git oboe sessions
        git oboe sessions --status incomplete
    """
    status = "active" if active else one_of("--status", status, (*SESSION_STATUSES, "incomplete"))

    def render(reply: session_tools.SessionList) -> None:
        if not reply["total"]:
            say(f"No session is {status}." if status else 'No sessions yet. Try `git oboe add "A title"`.')
            return
        rows = [
            [s["file"], word(s["status"]), s["open"], s.get("done"), s["title"]] for s in reply["sessions"]
        ]
        terminal.table(["Session", "Status", "Open", "Done", "Title"], rows, droppable=["Done", "Open"])
        terminal.more(reply)

    run.show(run.call(session_tools.list_sessions, status_filter=status, limit=limit, offset=offset), render)


def _show_added(
    run: Run,
    reply: session_tools.SessionCreated | session_tools.ItemsMerged | session_tools.ChildCreated,
    *line: terminal.Part,
) -> None:
    """This line, and then what a scan did."""

    def render(counts: ScanCounts) -> None:
        say(*line)
        if known := counts.get("known_findings"):
            reopened = counts["reopened_findings"]
            back = f" {reopened:,} of them had been fixed, and came back." if reopened else ""
            say(f"{counted(known, 'finding was', 'findings were')} already there.{back}")
        if carried := counts.get("carried_denials"):
            say(f"{counted(carried, 'finding stays', 'findings stay')} denied, as in an earlier session.")
        if changed := counts.get("changed_since_denial"):
            say(
                counted(changed, "new finding is", "new findings are"),
                " on code that changed after a denial.",
            )
        if absent := counts.get("absent_findings"):
            closed = counts["closed_findings"]
            rest = (
                f"Closed {closed:,}."
                if closed
                else "If the scan covered everything, add --close-fixed to close them."
            )
            say(f"{counted(absent, 'open finding is', 'open findings are')} no longer found. {rest}")

    run.show(reply, render)


@command("create", session=True)
def create(
    run: Run,
    items: Items = None,
    input_file: InputFile = None,
    title: Title = "",
    description: Description = "",
    private: Private = False,
) -> None:
    """Start a session from a list of items or a SARIF scan.

    Each item is a JSON object. Its usual keys are title, description, category, file, line, urgency,
    importance, effort and depends_on, and all are optional. Here -s names the new session, in the form
    session_YYYYMMDD_HHMMSS.json; by default the name comes from the clock.

    Examples:
        git oboe create --title "Login review" --items '[{"title": "Limit retries"}]'
        git oboe create --title Lint -i scan.sarif
    """
    batch = given_items(items, input_file)
    reply = run.call(
        session_tools.create,
        title=title,
        description=description,
        session_file=new_name(run.session),
        private=private,
        **batch,
    )
    _show_added(
        run,
        reply,
        "Created ",
        bold(reply["session_file"]),
        f" with {counted(reply['items_created'], 'item')}.",
    )


@command("merge", session=True)
def merge(
    run: Run,
    items: Items = None,
    input_file: InputFile = None,
    close_fixed: Annotated[
        bool, flag("Close the findings that the scan no longer reports.", "--close-fixed")
    ] = False,
) -> None:
    """Add items to a session, or update it from a later scan.

    A later scan adds its new findings, marks those that it no longer reports, and reopens those that have
    come back.

    Examples:
        git oboe merge -i more.json
        ruff check --output-format sarif . | git oboe merge --close-fixed --items -
    """
    batch = given_items(items, input_file)
    reply = run.call(
        session_tools.merge_items, session_file=session_of(run), close_fixed=close_fixed, **batch
    )
    added = f"Added {counted(reply['merged_count'], 'item')} to {reply['session_file']}"
    _show_added(run, reply, added, f", which now has {reply['total_items']:,}.")


def _progress(reply: StatusView) -> str:
    counts = f"{reply['in_progress']} in-progress, {reply['pending']} pending, {reply['blocked']} blocked"
    deferred = f", {reply['deferred']} deferred" if reply["deferred"] else ""
    return f"{reply['done']}/{reply['total']} done ({reply['pct_done']}%) — {counts}{deferred}"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {name.replace('_', ' ')}" for name, number in counts.items() if number)


def _status(reply: StatusView, categories: bool = True) -> None:
    say(bold(one_line(reply["title"])), "  ", dim(reply["session_file"]))
    parent = reply["parent_session_file"]
    if parent and reply["parent_item_id"] is not None:
        parent += f", item {one_line(str(reply['parent_item_id']))}"
    terminal.fields(
        [
            ("Status", word(reply["status"])),
            ("Done", f"{reply['done']:,} of {reply['total']:,} ({reply['pct_done']}%)"),
            ("Items", _counts({status: reply[status] for status in ITEM_STATUSES})),
            ("Approval", _counts(reply["approval"] | {"stale": reply["stale_approvals"]})),
            ("Parent", parent),
            ("Waits for", reply["active_child_session"]),
        ]
    )
    if categories and len(reply["categories"]) > 1:
        say()
        rows = [[name, each["completed"], each["total"]] for name, each in reply["categories"].items()]
        terminal.table(["Category", "Completed", "Total"], rows)


@command("status", session=True)
def status(
    run: Run, compact: Annotated[bool, flag("Print one line for each session.", "--compact")] = False
) -> None:
    """Show the progress of every open session, or of one.

    Examples:
        git oboe status
        git oboe status -s Security --compact
    """
    if run.session or len(live_sessions(run.context)) < 2:
        reply = run.call(session_tools.session_status, session_file=session_of(run))
        run.show(reply, (lambda one: say(_progress(one))) if compact else _status)
        return

    def render(reply: OpenSessions) -> None:
        for number, each in enumerate(reply["sessions"]):
            if compact:
                say(bold(one_line(each["title"])), f": {_progress(each)}")
                continue
            if number:
                say()
            _status(each, categories=False)

    run.show(run.call(open_sessions), render)


@command("create-child", session=True)
def create_child(
    run: Run,
    items: Items = None,
    input_file: InputFile = None,
    title: Title = "",
    description: Description = "",
    parent_item_id: Annotated[
        str | None, text_option("Block this item of the parent until the child ends.", metavar="ID")
    ] = None,
    child_session: Annotated[
        str | None,
        text_option(
            "The child's name, in the form session_YYYYMMDD_HHMMSS.json. By default, it comes from "
            "the clock.",
            metavar="NAME",
        ),
    ] = None,
) -> None:
    """Pause a session and start a child session for a side task.

    The items are given as for `git oboe create`. Commands then act on the child, until `git oboe
    complete-child` resumes the parent.

    Example:
        git oboe create-child --title "Upload limits" --parent-item-id 2 -i more.json
    """
    batch = given_items(items, input_file)
    reply = run.call(
        session_tools.create_child_session,
        parent_session_file=session_of(run),
        title=title,
        description=description,
        parent_item_id=parent_item_id,
        session_file=new_name(child_session),
        **batch,
    )
    created = f" with {counted(reply['items_created'], 'item')}. {reply['parent_session_file']} is paused."
    _show_added(run, reply, "Created child ", bold(reply["child_session_file"]), created)


@command("complete-child", session=True)
def complete_child(
    run: Run,
    resolution: Annotated[
        list[str] | None, argument("[RESOLUTION]...", "The outcome, which is noted on the parent's item.")
    ] = None,
    disposition: Annotated[
        str, text_option("How the child ends: completed or cancelled.", metavar="WORD")
    ] = "completed",
) -> None:
    """End a child session and resume its parent.

    Every item of the child must be closed first, unless you cancel it. The parent's item that waited for the
    child becomes pending again.

    Examples:
        git oboe complete-child "Limits are now read from the settings"
        git oboe complete-child --disposition cancelled "No longer needed"
    """
    child = only_session(run, awaited_children)
    if child is None:
        raise BadUsage("No session is waiting for a child.", "See them all with `git oboe sessions`.")
    reply = run.call(
        session_tools.complete_child_session,
        child_session_file=child,
        resolution=" ".join(resolution or []),
        disposition=one_of("--disposition", disposition, ("completed", "cancelled")),
    )
    parent = f" {reply['parent_session_file']} is {reply['parent_status']}." if reply["parent_status"] else ""
    run.show_line(reply, f"Child {reply['child_session_file']} is ", word(reply["child_status"]), ".", parent)


@command("complete-session", session=True)
def complete_session(run: Run) -> None:
    """Confirm that every item of a session is closed.

    This is refused while an item is open. A session stops being under way when its last item closes, so name
    it with -s.

    Example:
        git oboe complete-session -s Security
    """
    reply = run.call(session_tools.complete_session, session_file=session_of(run))
    counts = f": {reply['completed']:,} completed, {reply['skipped']:,} skipped."
    run.show_line(reply, f"{reply['session_file']} is ", word("completed"), counts)


@command("cancel-session", session=True)
def cancel_session(
    run: Run,
    reason: Annotated[list[str] | None, argument("[REASON]...", "Why the session is abandoned.")] = None,
) -> None:
    """Abandon a session for good.

    Its items stay as they are. If it is a child session, its parent resumes.

    Example:
        git oboe cancel-session -s Security "The branch was dropped"
    """
    reply = run.call(
        session_tools.cancel_session, session_file=session_of(run), cancel_reason=" ".join(reason or [])
    )
    left = counted(reply["open_items_remaining"], "item")
    run.show_line(reply, f"{reply['session_file']} is cancelled, with {left} left open.")


@command("trim-sessions")
def trim_sessions(
    run: Run,
    before: Annotated[
        str | None,
        text_option("Trim only sessions that were created before this date or time.", metavar="DATE"),
    ] = None,
    status: Annotated[
        str,
        text_option(
            "Trim sessions in this status: active, paused, completed, cancelled or any.", metavar="STATUS"
        ),
    ] = "completed",
    dry_run: DryRun = False,
) -> None:
    """Hide old sessions from every list.

    Nothing is deleted, so this frees no space, and `git oboe log` still shows the sessions. With no options,
    every completed session is trimmed.

    Examples:
        git oboe trim-sessions --before "30 days ago" --dry-run
        git oboe trim-sessions --status cancelled
    """
    one_of("--status", status, (*SESSION_STATUSES, "any"))
    before = moment("before", before)
    reply = run.call(session_tools.trim_sessions, before=before, status_filter=status, dry_run=dry_run)
    names = f": {listed(reply['deleted'], 50)}" if reply["deleted"] else ""
    trimmed = f"{'Would trim' if dry_run else 'Trimmed'} {counted(reply['total_deleted'], 'session')}"
    run.show_line(reply, f"{trimmed} and {'keep' if dry_run else 'kept'} {reply['total_retained']:,}{names}.")
