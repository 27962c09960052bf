"""`git-oboe mcp`: run the MCP server."""

import gc
from dataclasses import replace
from typing import Annotated

from typer import Option

from gitobo.cli.declare import command
from gitobo.cli.params import text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.text import quoted
from gitobo.tools import TOOLSETS


@command("mcp")
def mcp(
    run: Run,
    tools: Annotated[str, text_option("sessions, board, or both.", metavar="SET,SET")] = "sessions,board",
    reply_chars: Annotated[
        int, Option(min=1000, metavar="N", help="Cut lists and long texts to fit a reply of this length.")
    ] = 40_000,
) -> None:
    """Serve the tools to an MCP client, on standard input and output."""
    wanted = {name.strip().lower() for name in tools.split(",")}
    if not wanted <= TOOLSETS.keys():
        raise BadUsage(f"--tools is {quoted(tools)}.", "Give sessions, board, or sessions,board.")
    gc.disable()  # until the server is loaded
    from gitobo.server.app import serve

    serve(
        replace(run.context.with_caller(via="mcp", at_terminal=False), reply_chars=reply_chars),
        sorted(wanted, reverse=True),
    )
