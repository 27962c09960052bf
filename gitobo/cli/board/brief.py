"""`git oboe brief`: where the project stands, for a person or for a client's start-up hook."""

import json
from contextlib import suppress
from typing import Annotated

from gitobo.cli.board.common import call_and_print
from gitobo.cli.declare import command
from gitobo.cli.params import flag, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.errors import OboeError
from gitobo.text import quoted
from gitobo.tools.board import agents as agent_tools


def _as_hook(run: Run, client: str) -> None:
    from gitobo.setup import startup_hook
    from gitobo.setup.clients import CLIENTS
    from gitobo.setup.hook_event import folder_of, read_event
    from gitobo.tools.context import CallOrigin

    if client not in (known := [name for name, each in CLIENTS.items() if each.project.hook]):
        raise BadUsage(f"--hook is {quoted(client)}.", f"Give one of {', '.join(known)}.")
    event = read_event()
    # Whatever is wrong, the agent must start. `doctor` is where the user hears of it.
    with suppress(OboeError, OSError):
        origin = CallOrigin(None if run.repo else folder_of(event))
        if reply := startup_hook.reply(run.context.for_call(origin), client, event):
            print(json.dumps(reply))


@command("brief")
def brief(
    run: Run,
    mode: Annotated[
        str,
        text_option(
            "How much to include, from least to most: handoff-only, brief, normal or deep.",
            "--mode",
            metavar="MODE",
        ),
    ] = "normal",
    ticket: Annotated[str | None, text_option("Also show this ticket in full.", metavar="ID")] = None,
    focus: Annotated[str | None, text_option("Also show memories on this topic.")] = None,
    full_history: Annotated[
        bool, flag("Also list every memory that is not archived.", "--full-history")
    ] = False,
    tokens: Annotated[
        int | None,
        text_option(
            "The budget in tokens, from 500 to 50000. By default, it depends on the mode.", metavar="N"
        ),
    ] = None,
    hook: Annotated[
        str | None,
        text_option(
            "Print a short briefing in the form that this client's start-up hook expects. `git oboe "
            "setup` installs that hook.",
            metavar="CLIENT",
        ),
    ] = None,
) -> None:
    """Summarize the project for someone who is starting work.

    The briefing has the latest handoff, the unfinished tickets and sessions, the agents and the most
    important memories. It is cut to fit a budget of tokens.

    Examples:
        git oboe brief
        git oboe brief --mode deep --focus billing
    """
    if hook is not None:
        _as_hook(run, hook.lower())
        return
    wanted = {"ticket_id": ticket, "focus_area": focus, "include_full_history": full_history}
    call_and_print(
        run, agent_tools.get_briefing, mode=mode, token_budget=tokens, suppress_protocol=True, **wanted
    )
