"""`git oboe import` and `git oboe export`."""

import sys
from typing import Annotated

from gitobo import process
from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.params import DryRun, argument, flag
from gitobo.cli.run import Run
from gitobo.cli.terminal import bold, dim, say
from gitobo.importers.reconcile import OUTCOMES, Difference
from gitobo.json_input import decode_text, read_stream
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


def _differences(differences: list[Difference], heading: str) -> None:
    if differences:
        say()
        rows = [[each["name"], ", ".join(each["fields"])] for each in differences[:_SHOWN]]
        terminal.table(["Record", heading], rows)
        _rest(len(differences))


def _imported(reply: ImportReply, update: bool) -> None:
    dry_run, changed = reply["action"] == "dry_run", reply["added"] or reply["updated"]
    opening = "Nothing to add" if not changed else "Would import" if dry_run else "Imported"
    places = listed(f"{source['path']} ({source['tool']})" for source in reply["sources"])
    say(bold(opening), f" from {places}.")
    outcomes = [outcome for outcome in OUTCOMES if reply.get(outcome)]
    rows = [[kind, *(f"{each[name]:,}" for name in outcomes)] for kind, each in reply["kinds"].items()]
    if rows:
        terminal.table(["Kind", *(outcome.capitalize() for outcome in outcomes)], rows)
    # With --update, what differed was taken. Otherwise it was kept.
    _differences(reply["followed"] + (reply["differences"] if update else []), "Taken from the source")
    if reply["differences"] and not update:
        _differences(reply["differences"], "Differs in")
        say(f"Ours {'would be' if dry_run else 'were'} kept. Add --update to take the source's.")
    for name in [] if dry_run else reply["session_files"][:_SHOWN]:
        say("See the items with ", bold(f"git oboe list -s {name}"))
    _notes(reply["notes"])


@command("import")
def import_(
    run: Run,
    path: Annotated[
        str,
        argument(
            "PATH",
            "A file, a tool's data folder, or a project that has such a folder. `-` reads standard input.",
        ),
    ],
    dry_run: DryRun = False,
    update: Annotated[
        bool, flag("Where a record here differs from the source, take the source's version.", "--update")
    ] = False,
) -> None:
    """Import a checklist, issues, or another tool's data.

    This reads Markdown checklists, beads' issues, GitHub issues and review comments as `gh` prints them, and
    the data of oboe-mcp and On Board.

    Importing a source again creates no duplicates. It brings in what has changed in a checklist, an issue or
    a review, and keeps the work that was done here.

    Examples:
        git oboe import TODO.md
        git oboe import .beads
        gh issue list --limit 1000 --json url,title,body,state,labels | git oboe import -
        gh api --paginate repos/{owner}/{repo}/pulls/7/comments | git oboe import -
        git oboe import --dry-run .
    """
    given = {"path": path}
    if path == "-":
        given = {"text": decode_text(read_stream(sys.stdin.buffer, "Standard input"), "Standard input")}
    with process.no_cycle_collection():
        reply = run.call(import_files, update=update, dry_run=dry_run, **given)
        run.show(reply, lambda reply: _imported(reply, update))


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
    run: Run,
    folder: Annotated[
        str, argument("DIR", "The folder to write to. oboe-mcp looks in .github/oboe_sessions.")
    ],
) -> None:
    """Write the sessions and the board to JSON files.

    Each session becomes a file that oboe-mcp can open.

    Examples:
        git oboe export ../backup
        git oboe export .github/oboe_sessions
    """
    run.show(run.call(export_files, path=folder), _exported)
