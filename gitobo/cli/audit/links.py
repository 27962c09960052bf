"""`git oboe link` and `git oboe unlink`: correct by hand which work a commit was made for."""

from typing import Annotated

from gitobo.cli.declare import command
from gitobo.cli.params import argument
from gitobo.cli.run import Run
from gitobo.cli.terminal import Styled, bold, say
from gitobo.text import one_line
from gitobo.tools import links as link_tools

Id = Annotated[str, argument("ID", "An item's id or key, or a ticket's id.")]
Commits = Annotated[list[str] | None, argument("[COMMIT]...", "The commits. By default, HEAD.")]


def _render(reply: link_tools.LinkReply) -> None:
    relation = "linked to" if reply["action"] == "linked" else "unlinked from"
    name = f"item {reply['id']}" if reply["kind"] == "item" else str(reply["id"])
    for each in reply["commits"]:
        verb = "is" if each["changed"] else "was already"
        commit = Styled(each["commit"][:10], "yellow")
        say(commit, f" {verb} {relation} ", bold(one_line(name)), f": {one_line(reply['title'], 80)}")


@command("link", session=True)
def link(run: Run, work: Id, commits: Commits = None) -> None:
    """Record that commits were made for an item or a ticket.

    The git hooks do this as you commit. Use this for a commit that they missed.

    Examples:
        git oboe link 3
        git oboe link TK-3f9c1a0b77de HEAD~1 HEAD
    """
    run.show(run.call(link_tools.link, id=work, commits=commits, session_file=run.session), _render)


@command("unlink", session=True)
def unlink(run: Run, work: Id, commits: Commits = None) -> None:
    """Remove the link between commits and an item or a ticket.

    This also overrules an Oboe-Item or Oboe-Ticket trailer in a commit's message.

    Example:
        git oboe unlink 3 HEAD~1
    """
    run.show(run.call(link_tools.unlink, id=work, commits=commits, session_file=run.session), _render)
