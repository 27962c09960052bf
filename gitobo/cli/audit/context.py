"""`git oboe context`: all that the team knows about some files, or about a change."""

import json
import os
import threading
from contextlib import suppress
from typing import Annotated

from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.params import Limit, Offset, argument, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.terminal import Styled, bold, dim, say
from gitobo.context import wording
from gitobo.errors import InvalidInput
from gitobo.text import one_line, quoted
from gitobo.tools.code_context import ContextReply, code_context

_STYLES = {"held": "cyan", "denied": "red", "warning": "yellow", "decision": "magenta", "approved": "green"}
_HOOK_SECONDS = 10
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


def _as_hook(run: Run, client: str) -> None:
    """Whatever is wrong, the agent's action must go on. `doctor` is where the user hears of it."""
    from gitobo.setup import file_hook
    from gitobo.setup.hook_event import read_event

    if client not in file_hook.FILE_HOOKS:
        raise InvalidInput(f"--hook is {quoted(client)}.", f"Give one of {', '.join(file_hook.FILE_HOOKS)}.")
    watchdog = threading.Timer(_HOOK_SECONDS, os._exit, [0])
    watchdog.daemon = True
    watchdog.start()
    with suppress(Exception):
        if reply := file_hook.reply(run.context, client, read_event()):
            print(json.dumps(reply))
    watchdog.cancel()


@command("context")
def context(
    run: Run,
    paths: Annotated[
        list[str] | None,
        argument(
            "[PATH[:LINE]]...",
            "Files, folders or globs. With a line number, the records nearest to that line come first.",
        ),
    ] = None,
    diff: Annotated[
        str | None,
        text_option(
            "Use the files that BASE..HEAD changes. With BASE alone, uncommitted edits count too.",
            metavar="RANGE",
        ),
    ] = None,
    limit: Limit = None,
    offset: Offset = 0,
    hook: Annotated[
        str | None,
        text_option(
            "Answer this client's file hook with the records that its agent has not seen yet. `git "
            "oboe setup` installs that hook.",
            metavar="CLIENT",
        ),
    ] = None,
) -> None:
    """Show what the team has recorded about some code.

    Use this before you edit. It shows who is working on the code, which changes to it were denied, and the
    decisions, warnings and open findings about it.

    Examples:
        git oboe context src/tax.py:12
        git oboe context --diff main
    """
    if hook is not None:
        _as_hook(run, hook.lower().rstrip(";"))  # cmd.exe passes on the "; exit 0" that follows
        return
    if bool(paths) == bool(diff):
        raise BadUsage("Name either some paths or --diff RANGE.", "Try `git oboe context .` for this folder.")
    run.show(run.call(code_context, paths=paths, diff=diff, limit=limit, offset=offset), _render)
