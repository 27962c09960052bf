"""Which session a command means, and which items it was given."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

from gitobo.cli import terminal
from gitobo.cli.params import text_option
from gitobo.cli.run import BadUsage, Json, Run
from gitobo.errors import InvalidInput
from gitobo.json_input import parse_json, read_json_stream
from gitobo.sessions.handles import session_handle
from gitobo.sessions.models import SESSION_NAME, Session
from gitobo.sessions.standing import live_sessions, session_rows
from gitobo.store import Snapshot
from gitobo.sync.notices import sync_notes
from gitobo.text import listed, quoted
from gitobo.tools.arguments import session_name

Items = Annotated[str | None, text_option("A JSON array; - reads standard input.", "--items", metavar="JSON")]
InputFile = Annotated[Path | None, text_option("A file that holds it.", "--input-file", "-i", metavar="FILE")]


def one_of(name: str, given: str | None, words: Sequence[str]) -> str | None:
    """The tools refuse an unknown word too, but on a command line it is bad usage, and has a flag's name."""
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


def only_session(run: Run, among: Callable[[Snapshot], list[Session]] = live_sessions) -> str | None:
    """The session of -s, or else the only candidate. None if there is no candidate."""

    def look(view: Snapshot) -> str | None:
        found = among(view)
        if len(found) > 1:
            choices = listed(f"{session_handle(view, each)} ({quoted(each.title)})" for each in found)
            raise BadUsage(f"{len(found)} sessions are under way: {choices}.", "Choose one with -s NAME.")
        return session_handle(view, found[0]) if found else None

    return run.session or run.context.read(look)


def session_of(run: Run) -> str:
    def none_live(view: Snapshot) -> BadUsage:
        for note in sync_notes(view):
            terminal.complain("note", note)
        everything = session_rows(view)
        latest = view.get(Session, everything[-1].key) if everything else None
        if latest is None and (damaged := view.damaged()):
            return BadUsage(
                f"No session can be read. Damaged: {listed(damaged, 3)}.", "Run `git oboe doctor`."
            )
        if latest is None:
            return BadUsage("There are no sessions yet.", 'Start one with `git oboe add "A title"`.')
        return BadUsage(
            f"No session is under way; the latest is {everything[-1].status}.",
            f"Name it with `-s {session_handle(view, latest)}`, or see them all with `git oboe sessions`.",
        )

    if name := only_session(run):
        return name
    raise run.context.read(none_live)


def given_items(items: str | None, input_file: Path | None) -> Json:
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
