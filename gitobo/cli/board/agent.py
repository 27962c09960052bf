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

group(
    "agent",
    """List the agents, or join, wait and hand off as one.

    An agent joins the board under a name, and gives that name with --agent in later commands. A person does
    not need to join.

    Examples:
        git oboe agent list
        git oboe agent join coder --role worker
    """,
)

Name = Annotated[
    str | None, argument("[NAME]", "The agent's name. By default, the one that --agent or OBOE_AGENT gives.")
]
Role = Annotated[
    str | None,
    text_option(
        "Such as worker, planner or tester. The roles main, lead and reviewer may manage anyone's "
        "tickets. A new agent is main by default.",
        metavar="WORD",
    ),
]
Platform = Annotated[str | None, text_option("The client that the agent runs in, such as cursor.")]
Task = Annotated[str | None, text_option("What the agent is working on.")]
Summary = Annotated[list[str], argument("SUMMARY...", "What has been done so far.")]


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
    """List the agents, the most recently seen first.

    Example:
        git oboe agent list
    """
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
def show(
    run: Run, name: Annotated[str, argument("NAME", "The agent's name, as `git oboe agent list` shows it.")]
) -> None:
    """Show an agent and its unfinished tickets.

    Example:
        git oboe agent show coder
    """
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
    """Register an agent, so that it can work on the board.

    An agent that has handed off or gone silent joins again in the same way, and keeps its tickets. A person
    does not need to join.

    Example:
        git oboe agent join coder --role worker --task "Fix the login"
    """
    who = {"agent_role": role, "agent_platform": platform, "task_focus": task}
    call_and_print(run, agent_tools.agent_join, agent_name=name or _named(run), **who)


@command("agent onboard")
def onboard(
    run: Run,
    name: Name = None,
    role: Role = None,
    platform: Platform = None,
    task: Task = None,
    ticket: Annotated[str | None, text_option("Also show this ticket in full.", metavar="ID")] = None,
    focus: Annotated[str | None, text_option("Also show memories on this topic.")] = None,
) -> None:
    """Join the board, and print what an agent needs to start.

    That is the latest handoff, the agent's tickets, the unfinished sessions, the pinned memories and the
    other agents.

    Example:
        git oboe agent onboard coder --role worker --focus billing
    """
    who = {"agent_role": role, "agent_platform": platform, "task_focus": task}
    call_and_print(
        run, agent_tools.onboard, agent_name=name or _named(run), ticket_id=ticket, focus_area=focus, **who
    )


@command("agent checkpoint")
def checkpoint(
    run: Run,
    summary: Summary,
    remaining: Annotated[list[str] | None, repeated("A task that is still to do", "--remaining")] = None,
    blockers: Annotated[list[str] | None, repeated("Something that is in the way", "--blocker")] = None,
    branch: Annotated[
        str | None,
        text_option("The branch that the work is on. By default, the current one.", metavar="NAME"),
    ] = None,
) -> None:
    """Save an agent's progress, in case it is cut off.

    The checkpoint is a memory. Each agent's latest one is pinned, so that briefings show it.

    Example:
        git oboe agent checkpoint "The parser is done" --remaining "Add tests" --agent coder
    """
    lists = {"remaining_tasks": remaining, "blockers": blockers}
    call_and_print(run, agent_tools.checkpoint, summary=" ".join(summary), active_branch=branch, **lists)


@command("agent handoff")
def handoff(
    run: Run,
    summary: Summary,
    steps: Annotated[list[str], repeated("A step that the next agent should take", "--next")],
    warnings: Annotated[
        list[str] | None, repeated("Something that the next agent should beware of", "--warning")
    ] = None,
    modified: Annotated[list[str] | None, repeated("A file that was changed", "--modified", "PATH")] = None,
    created: Annotated[list[str] | None, repeated("A file that was added", "--created", "PATH")] = None,
) -> None:
    """Leave the board, with notes for the next agent.

    Give at least one next step. Every briefing shows the latest handoff.

    Example:
        git oboe agent handoff "The parser is done" --next "Add tests" --agent coder
    """
    lists = {"next_steps": steps, "warnings": warnings, "files_modified": modified, "files_created": created}
    call_and_print(run, agent_tools.handoff, summary=" ".join(summary), **lists)


@command("agent wait")
def wait(
    run: Run,
    kinds: Annotated[
        list[str] | None,
        repeated(
            "Wait for this kind of event: ticket_created, ticket_status_changed, ticket_assigned or "
            "memory_written. By default, the first three",
            "--kind",
            "KIND",
        ),
    ] = None,
    timeout: Annotated[float, text_option("How long to wait, up to 3600.", metavar="SECONDS")] = 50,
    everything: Annotated[
        bool, flag("Also report events on tickets that are assigned to others.", "--all")
    ] = False,
    idle_budget: Annotated[
        float,
        text_option(
            "Tell the agent to stop once its waits have brought no event for this long; 0 for never.",
            metavar="MINUTES",
        ),
    ] = 15,
) -> None:
    """Wait until someone else creates or changes a ticket.

    This prints the events since the agent's last wait. If there are none, it waits for the next one, or until
    the timeout.

    Examples:
        git oboe agent wait --timeout 600 --agent coder
        git oboe agent wait --kind memory_written --agent coder
    """
    for kind in kinds or ():
        if kind.strip().lower() not in KINDS:
            raise BadUsage(f"There is no kind {quoted(kind)}.", f"Use one of: {', '.join(KINDS)}.")
    if sys.stdout is None:
        raise BadUsage("Standard output is closed, so the events would be lost.", "Leave it open.")
    limits = {"timeout_s": timeout, "long_wait": True, "idle_budget_min": idle_budget}
    call_and_print(run, waiting_tools.wait_for_event, kinds=kinds, only_mine=not everything, **limits)
