"""`git oboe agent …`: list agents, and join, wait and hand off as one."""

import sys
from typing import Annotated

from gitobo.board import markdown
from gitobo.board.events import KINDS
from gitobo.board.views import AgentView
from gitobo.cli import terminal
from gitobo.cli.board.common import call_and_print, repeated, show_markdown
from gitobo.cli.declare import command, group
from gitobo.cli.params import argument, flag, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.terminal import bold, say, word
from gitobo.text import one_line, quoted
from gitobo.tools.board import agents as agent_tools
from gitobo.tools.board import lookups
from gitobo.tools.board import project as project_tools
from gitobo.tools.board import waiting as waiting_tools

group("agent", "See who is on the board; join, wait and hand off.")

Name = Annotated[str | None, argument("[NAME]", "By default, that of --agent.")]
Role = Annotated[str | None, text_option("main, lead, reviewer, worker, …", metavar="WORD")]
Platform = Annotated[str | None, text_option("The agent's client.")]
Task = Annotated[str | None, text_option("What it is working on.")]
Summary = Annotated[list[str], argument("SUMMARY...")]


def _table(agents: list[AgentView]) -> None:
    rows = [
        [a["agent_name"], a["agent_role"], word(a["status"]), terminal.when(a["last_seen"]), a["task_focus"]]
        for a in agents
    ]
    if rows:
        terminal.table(["Name", "Role", "Status", "Last seen", "Task"], rows, droppable=["Last seen"])
    else:
        say("No agent has joined.")


@command("agent list")
def list_agents(run: Run) -> None:
    """List agents, the most recently seen first."""
    agents = run.call(project_tools.status)["agents"]
    run.show({"agents": agents}, lambda _: _table(agents))


def _page(agent: lookups.AgentReply) -> None:
    say(bold(one_line(agent["agent_name"])))
    terminal.fields(
        [
            ("Status", word(agent["status"])),
            ("Role", agent["agent_role"]),
            ("Platform", agent["agent_platform"]),
            ("Task", agent["task_focus"]),
            (
                "Joined",
                terminal.when(agent["joined_at"]) + ("" if agent["in_this_clone"] else " in another clone"),
            ),
            ("Last seen", terminal.when(agent["last_seen"])),
        ]
    )
    if agent["tickets"]:
        say()
        show_markdown(markdown.section("Tickets", map(markdown.ticket_line, agent["tickets"])))


@command("agent show")
def show(run: Run, name: Annotated[str, argument("NAME")]) -> None:
    """Show an agent and its unfinished tickets."""
    run.show(run.call(lookups.get_agent, name=name), _page)


def _named(run: Run) -> str:
    if known := run.context.caller.agent:
        return known
    raise BadUsage(
        "An agent needs a name; a person need not join.", "Try `git oboe agent join ada --role worker`."
    )


@command("agent join")
def join(
    run: Run, name: Name = None, role: Role = None, platform: Platform = None, task: Task = None
) -> None:
    """Put an agent on the board. A person need not join."""
    who = {"agent_role": role, "agent_platform": platform, "task_focus": task}
    call_and_print(run, agent_tools.agent_join, agent_name=name or _named(run), **who)


@command("agent onboard")
def onboard(
    run: Run,
    name: Name = None,
    role: Role = None,
    platform: Platform = None,
    task: Task = None,
    ticket: Annotated[str | None, text_option("Add this ticket in full.", metavar="ID")] = None,
    focus: Annotated[str | None, text_option("Add memories on this topic.")] = None,
) -> None:
    """Join, and get the agent's whole context."""
    who = {"agent_role": role, "agent_platform": platform, "task_focus": task}
    call_and_print(
        run, agent_tools.onboard, agent_name=name or _named(run), ticket_id=ticket, focus_area=focus, **who
    )


@command("agent checkpoint")
def checkpoint(
    run: Run,
    summary: Summary,
    remaining: Annotated[list[str] | None, repeated("A task that is left", "--remaining")] = None,
    blockers: Annotated[list[str] | None, repeated("What is in the way", "--blocker")] = None,
    branch: Annotated[str | None, text_option("By default, the current one.", metavar="NAME")] = None,
) -> None:
    """Pin where the work stands."""
    lists = {"remaining_tasks": remaining, "blockers": blockers}
    call_and_print(run, agent_tools.checkpoint, summary=" ".join(summary), active_branch=branch, **lists)


@command("agent handoff")
def handoff(
    run: Run,
    summary: Summary,
    steps: Annotated[list[str], repeated("A next step", "--next")],
    warnings: Annotated[list[str] | None, repeated("A trap", "--warning")] = None,
    modified: Annotated[list[str] | None, repeated("A changed file", "--modified", "PATH")] = None,
    created: Annotated[list[str] | None, repeated("A new file", "--created", "PATH")] = None,
) -> None:
    """Leave the board, with what the next agent needs."""
    lists = {"next_steps": steps, "warnings": warnings, "files_modified": modified, "files_created": created}
    call_and_print(run, agent_tools.handoff, summary=" ".join(summary), **lists)


@command("agent wait")
def wait(
    run: Run,
    kinds: Annotated[
        list[str] | None, repeated("A kind of event, such as memory_written", "--kind", "KIND")
    ] = None,
    timeout: Annotated[float, text_option("Up to 3600 [50].", metavar="SECONDS")] = 50,
    everything: Annotated[bool, flag("Others' tickets too.", "--all")] = False,
    idle_budget: Annotated[float, text_option("Stand down after this long [15].", metavar="MINUTES")] = 15,
) -> None:
    """Sleep until someone else acts on a ticket."""
    for kind in kinds or ():
        if kind.strip().lower() not in KINDS:
            raise BadUsage(f"There is no kind {quoted(kind)}.", f"Use one of: {', '.join(KINDS)}.")
    if sys.stdout is None:
        raise BadUsage("Standard output is closed, so the events would be lost.", "Leave it open.")
    limits = {"timeout_s": timeout, "long_wait": True, "idle_budget_min": idle_budget}
    call_and_print(run, waiting_tools.wait_for_event, kinds=kinds, only_mine=not everything, **limits)
