"""Reading the options that name a session and give items."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

from gitobo.cli import terminal
from gitobo.cli.params import text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.errors import InvalidInput
from gitobo.json_input import parse_json, read_json_stream
from gitobo.sessions.models import SESSION_NAME
from gitobo.text import listed, quoted
from gitobo.tools import Context
from gitobo.tools.arguments import session_name
from gitobo.tools.internal.session_choice import (
    SessionChoice,
    live_sessions,
    session_by_item_key,
    why_none_is_live,
)

Items = Annotated[
    str | None,
    text_option(
        "The items as a JSON array, or a SARIF scan. `-` reads standard input.", "--items", metavar="JSON"
    ),
]
InputFile = Annotated[
    Path | None,
    text_option("Read the items or the scan from this file.", "--input-file", "-i", metavar="FILE"),
]


def one_of(name: str, given: str | None, words: Sequence[str]) -> str | None:
    """Refuse an unknown word as bad usage, and by its flag's name. The tool would refuse it with exit 1."""
    if given is not None and given.strip().lower() not in words:
        raise BadUsage(f"{name} cannot be {quoted(given)}.", f"Use one of: {listed(words)}.")
    return given


def new_name(given: str | None) -> str | None:
    if given and not SESSION_NAME.fullmatch(session_name(given)):
        raise BadUsage(
            f"{quoted(given)} is not a session name.",
            "Use the form session_YYYYMMDD_HHMMSS.json, or give none.",
        )
    return given


def only_session(run: Run, find: Callable[[Context], list[SessionChoice]] = live_sessions) -> str | None:
    """The session of -s, or else the only candidate. None if there is no candidate."""
    if run.session:
        return run.session
    found = find(run.context)
    if len(found) > 1:
        choices = listed(f"{each.name} ({quoted(each.title)})" for each in found)
        raise BadUsage(
            f"{len(found)} sessions are under way: {choices}.", "Choose one with -s, by its name or title."
        )
    return found[0].name if found else None


def session_of(run: Run) -> str:
    """The session of -s, or else the only one under way."""
    if name := only_session(run):
        return name
    why = why_none_is_live(run.context)
    for note in why.sync_notes:
        terminal.complain("note", note)
    if why.latest:
        name, status = why.latest
        raise BadUsage(
            f"No session is under way; the latest is {status}.",
            f"Name it with `-s {name}`, or see them all with `git oboe sessions`.",
        )
    if why.damaged:
        raise BadUsage(
            f"No session can be read. Damaged: {listed(why.damaged, 3)}.", "Run `git oboe doctor`."
        )
    raise BadUsage("There are no sessions yet.", 'Start one with `git oboe add "A title"`.')


def session_with(run: Run, item_id: str) -> str:
    """The session of -s. Without it, a key names its item in any session, and an id in the only live one."""
    return run.session or session_by_item_key(run.context, item_id) or session_of(run)


def given_items(items: str | None, input_file: Path | None) -> dict[str, object]:
    """The arguments that hand a tool this batch."""
    if (items is None) == (input_file is None):
        raise BadUsage("Give exactly one of --items and --input-file.", "--items - reads standard input.")
    if input_file:
        return {"input_file": str(input_file.absolute())}
    if items == "-":
        batch = read_json_stream(sys.stdin.buffer, "Standard input")
    else:
        batch = parse_json(items or "", "--items")
    if not isinstance(batch, list | dict):
        raise InvalidInput(
            f"--items must be a JSON array, not {quoted(batch)}.", """Try '[{"title": "…"}]'."""
        )
    return {"items": batch}
