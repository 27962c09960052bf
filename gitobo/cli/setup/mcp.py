"""`git-oboe mcp`: run the MCP server."""

import gc
import os
from dataclasses import replace
from typing import Annotated

from typer import Option

from gitobo.cli.declare import command
from gitobo.cli.params import text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.errors import InvalidInput
from gitobo.tools.selection import Selection

TOOLS_HELP = (
    "The tools that the server offers, with commas between them: the sets sessions, board and core, "
    "or single tools by name. core is a small set that is enough for the usual workflow."
)


def parse_tools(text: str) -> Selection:
    try:
        return Selection.parse(text)
    except InvalidInput as error:
        raise BadUsage(error.message, error.hint) from error


def _restore_ssh_agent() -> None:
    """Cline's extension withholds SSH_AUTH_SOCK, so its entry passes that on under a name of ours.

    Cline's CLI reads the same entry and does not expand it, which would spoil the real variable.
    """
    if (socket := os.environ.get("OBOE_SSH_AUTH_SOCK")) and not socket.startswith("${"):
        os.environ.setdefault("SSH_AUTH_SOCK", socket)


@command("mcp")
def mcp(
    run: Run,
    tools: Annotated[str, text_option(TOOLS_HELP, metavar="LIST")] = "sessions,board",
    reply_chars: Annotated[
        int,
        Option(
            min=1000,
            metavar="N",
            help="Shorten lists and long texts to fit a reply of N characters. N is 1000 or more.",
        ),
    ] = 40_000,
) -> None:
    """Run the MCP server that agent clients connect to.

    The server talks on standard input and output. A client starts it for you, once `git oboe setup` has
    registered it.

    Examples:
        git oboe mcp
        git oboe mcp --tools core
    """
    selection = parse_tools(tools)
    _restore_ssh_agent()
    gc.disable()  # until the server is loaded
    from gitobo.server.app import serve

    serve(replace(run.context.with_caller(via="mcp", at_terminal=False), reply_chars=reply_chars), selection)
