"""Commands that move data in from other tools' files, and out again."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gitobo.cli import terminal
from gitobo.cli.params import DryRun, argument, flag
from gitobo.cli.run import Json, Run, command
from gitobo.cli.terminal import bold, dim, say
from gitobo.text import counted, listed, one_line

if TYPE_CHECKING:
    from gitobo.store import Snapshot, Transaction

_SHOWN = 20


def _rest(total: int) -> None:
    if total > _SHOWN:
        say(dim(f"… and {total - _SHOWN:,} more. --json lists them all."))


def first_notes(notes: list[str]) -> list[str]:
    if len(notes) <= _SHOWN:
        return notes
    return [*notes[:_SHOWN], f"There are {len(notes) - _SHOWN:,} more notes. --json lists them all."]


def _notes(notes: list[str]) -> None:
    for note in first_notes(notes):
        terminal.complain("note", one_line(note))


def _imported(reply: Json) -> None:
    dry_run, changed = reply["action"] == "dry_run", reply["added"] or reply["updated"]
    opening = "Nothing to add" if not changed else "Would import" if dry_run else "Imported"
    places = listed(f"{source['path']} ({source['tool']})" for source in reply["sources"])
    say(bold(opening), f" from {places}.")
    outcomes = [outcome for outcome in ("added", "same", "differs", "updated") if reply[outcome]]
    rows = [[kind, *(f"{each[name]:,}" for name in outcomes)] for kind, each in reply["kinds"].items()]
    if rows:
        terminal.table(["Kind", *(outcome.capitalize() for outcome in outcomes)], rows)
    if differences := reply["differences"]:
        say()
        rows = [[each["name"], ", ".join(each["fields"])] for each in differences[:_SHOWN]]
        terminal.table(["Record", "Differs in" if reply["differs"] else "Taken from the source"], rows)
        _rest(len(differences))
    if reply["differs"]:
        say(f"Ours {'would be' if dry_run else 'were'} kept. Add --update to take the source's.")
    _notes(reply["notes"])


@command("import")
def import_(
    run: Run,
    path: Annotated[
        str, argument("PATH", "A project root, an oboe-mcp or On Board folder, a session file or an export.")
    ],
    dry_run: DryRun = False,
    update: Annotated[bool, flag("Where a record differs from ours, take the source's.", "--update")] = False,
) -> None:
    """Copy oboe-mcp's sessions and On Board's board in, as one commit."""
    from gitobo import progress
    from gitobo.importers.reconcile import reconcile
    from gitobo.importers.sources import find_sources
    from gitobo.tools.declare import ok

    run.context.store()  # with no repository, say so before reading anything
    with progress.stage("Reading"):
        sources = find_sources(Path(os.path.expanduser(path)))

    def change(tx: "Transaction") -> Json:
        with progress.stage("Importing", sum(source.size for source in sources)) as step:
            return reconcile(tx, sources, update=update, step=step)

    report = run.context.write(change, dry_run=dry_run)
    run.show(ok("dry_run" if dry_run else "imported", **report), _imported)


def _exported(reply: Json) -> None:
    unchanged = len(reply["unchanged"])
    board, parts = reply["board"], []
    if reply["total_sessions"] or not any(board.values()):
        parts.append(
            f"{counted(reply['total_sessions'], 'session')} with {counted(reply['total_items'], 'item')}"
        )
    if any(board.values()):
        tickets = counted(board["tickets"], "ticket")
        memories = counted(board["memories"], "memory", "memories")
        parts.append(f"the board ({tickets}, {memories})")
    say(
        f"Exported {' and '.join(parts)} to ",
        bold(reply["path"]),
        f". {counted(unchanged, 'file was', 'files were')} already there." if unchanged else ".",
    )
    renamed = [f"A session named {name} is in {file}." for file, name in reply["renamed"].items()]
    _notes(renamed + reply["notes"])


@command("export")
def export(
    run: Run, folder: Annotated[str, argument("DIR", "oboe-mcp looks in .github/oboe_sessions.")]
) -> None:
    """Write every session as a file that oboe-mcp opens, and the board as JSON."""
    from gitobo.importers.board_file import board_document
    from gitobo.importers.oboe_export import documents, write_files
    from gitobo.tools.common import damage
    from gitobo.tools.declare import ok

    def look(view: "Snapshot") -> tuple[dict[str, Json], Json | None, Json]:
        return documents(view), board_document(view), damage(view)

    files, board, damaged = run.context.read(look)
    run.show(
        ok("exported", **write_files(Path(os.path.expanduser(folder)), files, board), **damaged), _exported
    )
