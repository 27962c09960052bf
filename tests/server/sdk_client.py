"""The SDK's own client, on either generation of the protocol."""

import asyncio
import os
from contextlib import asynccontextmanager
from functools import wraps

import mcp
import pytest

from gitobo.server.app import build_server
from gitobo.store import Caller
from gitobo.tools import Context

PATIENCE = 60
both_generations = pytest.mark.parametrize("mode", ["auto", "legacy"])


def in_a_loop(test):
    @wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(asyncio.wait_for(test(*arguments, **fixtures), PATIENCE))

    return run


@asynccontextmanager
async def connect(folder, mode, *options, **more):
    """With options the server is a real process, and otherwise it runs in this one, which is quicker."""
    if options:
        server = mcp.StdioServerParameters(
            command="git-oboe", args=["mcp", *options], cwd=folder, env=dict(os.environ)
        )
    else:
        server = build_server(Context(Caller("mcp"), folder, reply_chars=40_000))
    async with mcp.Client(server, mode=mode, **more) as client:
        assert (client.protocol_version >= "2026") == (mode == "auto")
        yield client


async def call(client, tool, /, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    (content,) = result.content
    assert bool(result.is_error) == fails, content.text
    assert result.structured_content is None
    return content.text
