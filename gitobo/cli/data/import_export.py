"""`git oboe import` and `git oboe export`."""

from typing import Annotated

from gitobo import process
from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.params import DryRun, argument, flag
from gitobo.cli.run import Run
from gitobo.cli.terminal import bold, dim, say
from gitobo.importers.reconcile import OUTCOMES
from gitobo.text import counted, listed, one_line
from gitobo.tools.import_export import ExportReply, ImportReply, export_files, import_files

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


def _imported(reply: ImportReply) -> None:
    dry_run, changed = reply["action"] == "dry_run", reply["added"] or reply["updated"]
    opening = "Nothing to add" if not changed else "Would import" if dry_run else "Imported"
    places = listed(f"{source['path']} ({source['tool']})" for source in reply["sources"])
    say(bold(opening), f" from {places}.")
    outcomes = [outcome for outcome in OUTCOMES if reply.get(outcome)]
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
    with process.no_cycle_collection():
        run.show(run.call(import_files, path=path, update=update, dry_run=dry_run), _imported)


def _exported(reply: ExportReply) -> None:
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
    run.show(run.call(export_files, path=folder), _exported)
