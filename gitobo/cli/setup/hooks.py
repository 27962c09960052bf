"""`git oboe hooks …`: install, remove and list the git hooks."""

from typing import Annotated

from gitobo.cli import terminal
from gitobo.cli.declare import command, group
from gitobo.cli.params import flag
from gitobo.cli.run import Run
from gitobo.cli.setup.plans import (
    DRY_RUN_NOTE,
    DryRunDiff,
    PlanReply,
    apply_plans,
    show_changes,
    show_notes_and_problems,
    show_outcome,
    without_scripts,
)
from gitobo.cli.terminal import Styled, bold, say
from gitobo.setup.hooks import installation
from gitobo.setup.plan import Plan
from gitobo.tools.internal.commit_links import note_due_work
from gitobo.tools.internal.repository import repository

group(
    "hooks",
    """Manage the git hooks that link commits to their work.

    The hooks add a trailer to each commit message that names the item or ticket in progress. Once you have
    chosen a remote for the state, they also sync it when you push, and fetch it when you merge.

    Example:
        git oboe hooks install
    """,
)


def _render(reply: PlanReply) -> None:
    dry_run, changes = reply["action"] == "dry_run", without_scripts(reply["changes"])
    if not changes and not reply["problems"]:
        say(bold("Nothing to change."))
    elif changes and not dry_run:
        say(bold("Partly done." if reply["problems"] else f"The hooks are {reply['action']}."))
    show_changes(changes, diffs=dry_run)
    if changes and dry_run:
        say(DRY_RUN_NOTE)
    show_notes_and_problems(reply)


def _finish(run: Run, plan: Plan, action: str, dry_run: bool) -> None:
    show_outcome(run, apply_plans([plan], action, dry_run), _render)


@command("hooks install")
def install(
    run: Run,
    server: Annotated[
        bool,
        flag(
            "Install only the pre-receive hook, which makes a server's repository refuse a push that "
            "rewrites or deletes the state.",
            "--server",
        ),
    ] = False,
    dry_run: DryRunDiff = False,
) -> None:
    """Install the git hooks, and keep any that you have.

    Run this in each clone, and again after you upgrade gitobo.

    Examples:
        git oboe hooks install
        git oboe hooks install --server
    """
    repo = repository(run.context)
    plan = installation.plan_install(repo, server=server)
    if not server and not dry_run:
        note_due_work(run.context)  # so that the first commit need not
    _finish(run, plan, "installed", dry_run)


@command("hooks uninstall")
def uninstall(run: Run, dry_run: DryRunDiff = False) -> None:
    """Remove gitobo's hooks, and restore what was there.

    Example:
        git oboe hooks uninstall
    """
    _finish(run, installation.plan_uninstall(repository(run.context)), "removed", dry_run)


@command("hooks status")
def status(
    run: Run,
    server: Annotated[
        bool, flag("Show the pre-receive hook of a server's repository instead.", "--server")
    ] = False,
) -> None:
    """Show which of the hooks git would run in this worktree.

    Example:
        git oboe hooks status
    """

    def render(reply: installation.HooksReport) -> None:
        words = {True: Styled("installed", "green"), False: Styled("missing", "red")}
        rows = (
            [each["hook"], words[each["installed"]], each["via"], each["path"]] for each in reply["hooks"]
        )
        terminal.table(["Hook", "State", "Through", "File"], rows, droppable=["File"])
        if reply["outdated"]:
            say("The scripts are those of another version of gitobo.")
        if reply["outdated"] or not reply["installed"]:
            say(f"Run `git oboe hooks install{' --server' if server else ''}`.")

    run.show(installation.status(repository(run.context), server=server), render)
