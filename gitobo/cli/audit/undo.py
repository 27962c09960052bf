"""`git oboe undo`: reverse one action."""

from typing import Annotated

from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.params import DryRun, argument
from gitobo.cli.run import Run
from gitobo.cli.terminal import Styled, dim, say
from gitobo.text import one_line
from gitobo.tools.undo import UndoReply, undo_action

_SHOWN_CHANGES = 8


def _show(reply: UndoReply) -> None:
    undone, changes = reply["undone"], reply["changes"]
    verb = "Would undo " if reply["dry_run"] else "Undid "
    say(verb, Styled(undone["commit"][:8], "yellow"), " ", one_line(undone["subject"]))
    for change in changes[:_SHOWN_CHANGES]:
        say(f"  {one_line(change['name'])}: {change['outcome']}")
    if len(changes) > _SHOWN_CHANGES:
        say(dim(f"  and {len(changes) - _SHOWN_CHANGES:,} more records"))
    for note in reply["notes"][:_SHOWN_CHANGES]:
        terminal.complain("note", note)


@command("undo")
def undo(
    run: Run,
    commit: Annotated[
        str | None,
        argument(
            "[COMMIT]",
            "The change to undo, from `git oboe log`. By default, the latest in this clone, whoever made it.",
        ),
    ] = None,
    dry_run: DryRun = False,
) -> None:
    """Undo the latest change to the state, or an earlier one.

    The undo is a new commit, so the history keeps both. Run it again to go further back. It is refused if
    later work has changed the same fields.

    Examples:
        git oboe undo
        git oboe undo 3f9c1a0b --dry-run
    """
    run.show(run.call(undo_action, commit=commit, dry_run=dry_run), _show)
