"""`git oboe context`: all that the team knows about some files, or about a change."""

from typing import Annotated

from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.params import Limit, Offset, argument, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.terminal import Styled, bold, dim, say
from gitobo.context import wording
from gitobo.text import one_line
from gitobo.tools.code_context import ContextReply, code_context

_STYLES = {"held": "cyan", "denied": "red", "warning": "yellow", "decision": "magenta", "approved": "green"}
_COLUMN = max(map(len, wording.TITLES.values())) + 2


def _render(reply: ContextReply) -> None:
    if not reply["total"]:
        say("The team has no records about this code.")
    for number, entry in enumerate(reply["records"]):
        if number:
            say()
        topic = wording.TITLES[entry["topic"]].ljust(_COLUMN)
        say(Styled(topic, _STYLES.get(entry["topic"], "")), bold(entry["title"]))
        say(" " * _COLUMN, wording.where(entry))
        terminal.paragraph(entry["note"] or "", _COLUMN)
        say(
            " " * _COLUMN,
            dim(one_line("; ".join(filter(None, [wording.credit(entry), wording.name_of(entry)])))),
        )
    terminal.more(reply)


@command("context")
def context(
    run: Run,
    paths: Annotated[
        list[str] | None,
        argument("[PATH[:LINE]]...", "Files, folders or globs. A line puts what is near it first."),
    ] = None,
    diff: Annotated[
        str | None,
        text_option("The files that BASE..HEAD changes; BASE alone adds your edits.", metavar="RANGE"),
    ] = None,
    limit: Limit = None,
    offset: Offset = 0,
) -> None:
    """Show what the team knows about some code: who holds it, denials, decisions and findings.

    Examples:
        git oboe context src/billing/tax.py:42
        git oboe context --diff main
    """
    if bool(paths) == bool(diff):
        raise BadUsage("Name either some paths or --diff RANGE.", "Try `git oboe context .` for this folder.")
    run.show(run.call(code_context, paths=paths, diff=diff, limit=limit, offset=offset), _render)
