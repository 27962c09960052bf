"""`git oboe setup`, and how a plan is shown."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

from gitobo.cli.params import argument, flag, text_option
from gitobo.cli.run import BadUsage, Json, Run, command
from gitobo.cli.terminal import Styled, bold, complain, dim, fields, say
from gitobo.errors import InvalidInput, NotFound
from gitobo.setup.clients import CLIENTS, named
from gitobo.text import printable
from gitobo.tools.internal.repository import repository

if TYPE_CHECKING:
    from gitobo.setup.plan import Plan

Diff = Annotated[bool, flag("Show a diff and change nothing.", "--dry-run")]

ONLY_SHOWN = "Nothing was changed. Run this again without --dry-run."
_STYLES = {"create": "green", "update": "yellow", "delete": "red", "+": "green", "-": "red", "@": "cyan"}


def carry_out(plan: "Plan", dry_run: bool) -> Json:
    """Apply a plan, unless this is a dry run, and return what `show_changes` and `show_remarks` take."""
    reply = plan.describe()
    return reply | {"backups": [] if dry_run else [plan.site.label(folder) for folder in plan.apply()]}


def conclude(run: Run, reply: Json, render: Callable[[Json], None]) -> None:
    """Show the outcome of a plan. A file that had to be left makes it an error, whatever else was done."""
    run.show(reply | {"status": "error"} if reply["problems"] else reply, render)
    if reply["problems"]:
        raise SystemExit(1)


def show_changes(reply: Json, *, diffs: bool) -> None:
    changes = reply["changes"]
    for change in changes if diffs else ():
        for n, line in enumerate(change["diff"].splitlines()):
            say(Styled(line, "bold" if n < 2 else _STYLES.get(line[:1], "")))
        say()
    width = max((len(change["path"]) for change in changes), default=0) + 2
    for change in changes:
        action = Styled(change["action"], _STYLES[change["action"]])
        say("  ", action, "  ", change["path"].ljust(width), dim(", ".join(change["what"])))
    for folder in reply.get("backups", []):
        say(dim(f"The old files are in {folder}"))


def show_remarks(reply: Json) -> None:
    sys.stdout.flush()
    for note in reply["notes"]:
        complain("note", note)
    for problem in reply["problems"]:
        hint = problem["hint"] + (" Or merge this in by hand:" if problem["paste"] else "")
        complain("error", f"{problem['path']} was left as it is. {problem['message']}", hint)
        sys.stderr.write(printable(problem["paste"]))


def _render(reply: Json) -> None:
    clients = [CLIENTS[name] for name in reply["clients"]]
    titles = ", ".join(client.title for client in clients)
    if not reply["changes"]:
        if not reply["problems"]:
            say(bold("Nothing to change"), f" for {titles}.")
    elif reply["action"] == "dry_run":
        show_changes(reply, diffs=True)
        say(ONLY_SHOWN)
    else:
        done = "Removed gitobo from" if reply["action"] == "removed" else "Set up"
        say(bold("Partly done for" if reply["problems"] else done), f" {titles}.")
        show_changes(reply, diffs=False)
        if reply["action"] == "set_up" and not reply["problems"]:
            say()
            say(bold("Next"))
            checking = ("To check", "git oboe doctor")
            fields([*((client.title, client.next_step) for client in clients), checking])
    show_remarks(reply)


@command("setup")
def setup(
    run: Run,
    names: Annotated[list[str], argument("CLIENT...", f"{', '.join(CLIENTS)}, or all.")],
    user: Annotated[bool, flag("For all your projects, not for this one.", "--user")] = False,
    uvx: Annotated[
        str | None, text_option("Start gitobo with `uvx --from SOURCE`: no install.", metavar="SOURCE")
    ] = None,
    dry_run: Diff = False,
    remove: Annotated[bool, flag("Take out what set-up put in.", "--remove")] = False,
) -> None:
    """Give an agent client the server, the workflow and a briefing at start-up."""
    from gitobo.setup import install
    from gitobo.setup.site import Site
    from gitobo.tools.declare import ok

    try:
        clients = named(names)
    except InvalidInput as error:
        raise BadUsage(error.message, error.hint) from error
    try:
        site = Site(None if user else repository(run.context))
    except NotFound as error:
        raise NotFound(error.message, "Run this in a repository, or add --user for all projects.") from error
    plan = install.plan_removal(site, clients) if remove else install.plan_setup(site, clients, uvx=uvx)
    action = "dry_run" if dry_run else "removed" if remove else "set_up"
    reply = ok(action, clients=[client.name for client in clients], **carry_out(plan, dry_run))
    conclude(run, reply, _render)
