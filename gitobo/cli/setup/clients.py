"""`git oboe setup`: connect agent clients to the server, or disconnect them."""

from typing import Annotated

from gitobo.cli.declare import command
from gitobo.cli.params import argument, flag, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.setup.mcp import TOOLS_HELP, parse_tools
from gitobo.cli.setup.plans import (
    DRY_RUN_NOTE,
    DryRunDiff,
    PlanReply,
    apply_plans,
    show_changes,
    show_notes_and_problems,
    show_outcome,
)
from gitobo.cli.terminal import bold, fields, say
from gitobo.errors import InvalidInput, NotFound
from gitobo.setup import install, removal
from gitobo.setup.clients import CLIENTS, named
from gitobo.setup.scope import Scope
from gitobo.tools.internal.repository import repository


class SetupReply(PlanReply):
    clients: list[str]


def _render(reply: SetupReply) -> None:
    clients = [CLIENTS[name] for name in reply["clients"]]
    titles = ", ".join(client.title for client in clients)
    if not reply["changes"]:
        if not reply["problems"]:
            say(bold("Nothing to change"), f" for {titles}.")
    elif reply["action"] == "dry_run":
        show_changes(reply["changes"], diffs=True)
        say(DRY_RUN_NOTE)
    else:
        done = "Removed gitobo from" if reply["action"] == "removed" else "Set up"
        say(bold("Partly done for" if reply["problems"] else done), f" {titles}.")
        show_changes(reply["changes"], reply["backups"], diffs=False)
        if reply["action"] == "set_up" and not reply["problems"]:
            say()
            say(bold("Next"))
            checking = ("To check", "git oboe doctor")
            fields([*((client.title, client.next_step) for client in clients), checking])
    show_notes_and_problems(reply)


@command("setup")
def setup(
    run: Run,
    names: Annotated[list[str], argument("CLIENT...", f"The clients: {', '.join(CLIENTS)}, or all.")],
    user: Annotated[
        bool, flag("Set the client up for all your projects, instead of this one.", "--user")
    ] = False,
    uvx: Annotated[
        str | None,
        text_option(
            "Have the client start gitobo with `uvx --from SOURCE`, so that it need not be installed.",
            metavar="SOURCE",
        ),
    ] = None,
    tools: Annotated[str | None, text_option(TOOLS_HELP, metavar="LIST")] = None,
    dry_run: DryRunDiff = False,
    remove: Annotated[bool, flag("Remove what this command added.", "--remove")] = False,
) -> None:
    """Connect an agent client, such as Claude Code or Cursor.

    This registers gitobo's MCP server with the client, and writes the instructions that teach its agent the
    workflow. Where the client has hooks, it adds one that briefs the agent at start-up. Restart the client
    afterwards.

    Examples:
        git oboe setup claude
        git oboe setup cursor codex --tools core --dry-run
        git oboe setup claude --remove
    """
    try:
        clients = named(names)
    except InvalidInput as error:
        raise BadUsage(error.message, error.hint) from error
    try:
        scope = Scope(None if user else repository(run.context))
    except NotFound as error:
        raise NotFound(error.message, "Run this in a repository, or add --user for all projects.") from error
    if tools is not None:
        selection = parse_tools(tools)
        tools = ",".join([*selection.sets, *selection.names])
    if remove:
        plan = removal.plan_removal(scope, clients)
    else:
        plan = install.plan_setup(scope, clients, uvx=uvx, tools=tools)
    applied = apply_plans([plan], "removed" if remove else "set_up", dry_run)
    reply: SetupReply = {**applied, "clients": [client.name for client in clients]}
    show_outcome(run, reply, _render)
