"""`git oboe inbox`: everything that waits for a person."""

from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.params import Limit, Offset
from gitobo.cli.run import Run
from gitobo.cli.terminal import Styled, bold, dim, say
from gitobo.text import one_line
from gitobo.tools import inbox as inbox_tools
from gitobo.tools.inbox import HEADINGS, InboxEntry, InboxReply


def _show_entry(entry: InboxEntry) -> None:
    about = "" if entry["kind"] == "approval" else f" ({one_line(entry['about'], 60)})"
    terminal.paragraph(f"{one_line(entry['title'], 200)}{about}".strip(), 2)
    since = f" ({terminal.when(entry['since'])})" if entry.get("since") else ""
    for line in terminal.wrapped(one_line(f"{entry['why']}{since}."), 4):
        say("    ", Styled(line, "yellow" if entry.get("agent_is_waiting") else "dim"))
    say("    ", Styled(entry["command"], "cyan"))


def show_inbox(reply: InboxReply) -> None:
    if not reply["total"]:
        say("Nothing waits for you.")
    kind = None
    for entry in reply["entries"]:
        if entry["kind"] != kind:
            if kind:
                say()
            kind = entry["kind"]
            say(bold(HEADINGS[kind]))
        _show_entry(entry)
    terminal.more(reply)


@command("inbox")
def inbox(run: Run, limit: Limit = None, offset: Offset = 0) -> None:
    """Show everything that waits for your decision.

    This lists agents' questions, requests for a sign-off, submitted tickets, sync conflicts, abandoned work
    and items to review, across all sessions and tickets. Each entry comes with the command that deals with
    it. Whatever keeps an agent waiting comes first.

    Example:
        git oboe inbox
    """

    def render(reply: InboxReply) -> None:
        show_inbox(reply)
        if reply["total"] > 1:
            say()
            say(dim("`git oboe review` takes you through all of it."))

    run.show(run.call(inbox_tools.inbox, limit=limit, offset=offset), render)
