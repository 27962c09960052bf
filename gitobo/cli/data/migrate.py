"""`git oboe migrate`: move a project off oboe-mcp and On Board."""

from gitobo.cli.data.import_export import first_notes
from gitobo.cli.declare import command
from gitobo.cli.run import Run
from gitobo.cli.setup.plans import (
    DRY_RUN_NOTE,
    DryRunDiff,
    PlanReply,
    apply_plans,
    show_changes,
    show_notes_and_problems,
    show_outcome,
)
from gitobo.cli.terminal import bold, dim, paragraph, say, table
from gitobo.setup import migration, old_data_folders
from gitobo.setup.scope import Scope
from gitobo.text import counted, listed, operand
from gitobo.tools.internal.migration import WorktreeImport, import_worktrees, read_worktrees
from gitobo.tools.internal.repository import repository

_SHOWN = 20
_SYNC = (
    "State now lives on refs/oboe/state, which git push and git pull do not carry. To share it, run "
    "`git oboe sync --remote origin` once and `git oboe sync` from then on. Whoever can read that remote "
    "can read all of it."
)


class MigrateReply(PlanReply):
    imports: list[WorktreeImport]
    servers: list[migration.MigratedServer]
    scripts: list[migration.ScriptLine]


def _show_imports(imports: list[WorktreeImport], dry_run: bool) -> list[str]:
    """Print the table of imports, and return the notes to print at the end."""
    say(bold("Would import" if dry_run else "Imported"))
    rows, notes = [], []
    for each in imports:
        counts = (f"{number:,}" for number in (each["added"], each["same"], each["differs"]))
        rows.append([each["worktree"], listed(each["tools"]), *counts])
        notes += each["notes"]
        if each["differs"]:
            notes.append(
                f"{counted(each['differs'], 'record differs', 'records differ')} in {each['worktree']}; the "
                f"version imported first stays. See `git oboe import --dry-run {operand(each['worktree'])}`."
            )
        if each["redacted"]:
            notes.append(f"Secrets were left out of the records: {listed(each['redacted'])}.")
    table(["Worktree", "From", "Added", "Same", "Differs"], rows)
    say()
    return notes


def _render(reply: MigrateReply) -> None:
    dry_run, notes = reply["action"] == "dry_run", []
    if not (reply["imports"] or reply["changes"] or reply["scripts"] or reply["problems"]):
        say(bold("Nothing to migrate."), " This project shows no sign of oboe-mcp or On Board.")
    if reply["imports"]:
        notes = _show_imports(reply["imports"], dry_run)
    if reply["changes"]:
        say(bold("Would change" if dry_run else "Changed"))
        show_changes(reply["changes"], reply["backups"], diffs=dry_run)
        say()
    if scripts := reply["scripts"]:
        say(bold("Change these by hand:"), " `git oboe` takes the commands and options of oboe-cli.")
        for each in scripts[:_SHOWN]:
            say(f"  {each['path']}:{each['line']}  ", dim(each["text"]))
        if len(scripts) > _SHOWN:
            say(dim(f"  and {len(scripts) - _SHOWN:,} more, which --json lists"))
        say()
    if reply["imports"] or reply["servers"]:
        paragraph(_SYNC)
        if dry_run:
            say(DRY_RUN_NOTE)
        else:
            paragraph(
                "Restart your clients and run `git oboe doctor`. The old data folders are as they were."
            )
    with_notes: MigrateReply = {**reply, "notes": first_notes(notes) + reply["notes"]}
    show_notes_and_problems(with_notes)


@command("migrate")
def migrate(run: Run, dry_run: DryRunDiff = False) -> None:
    """Switch a project from oboe-mcp or On Board to gitobo.

    This imports their data from every worktree, points the clients' server entries at gitobo, and updates the
    tool names in the agents' instructions. The old data folders are left as they are.

    Examples:
        git oboe migrate --dry-run
        git oboe migrate
    """
    scope = Scope(repository(run.context))
    data = read_worktrees(old_data_folders.worktrees_with_data(scope))
    plan, servers = migration.plan_migration(scope, has_data=bool(data))
    scripts = migration.callers_of_oboe_cli(scope)
    # The data goes first: a client must not be turned to a state that lacks it.
    imports = import_worktrees(run.context, data, dry_run=dry_run)
    applied = apply_plans([plan], "migrated", dry_run)
    reply: MigrateReply = {**applied, "imports": imports, "servers": servers, "scripts": scripts}
    show_outcome(run, reply, _render)
