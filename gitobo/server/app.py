"""Builds the MCP server and runs it on standard input and output, for old and new protocol versions."""

import asyncio
import gc
import os
import secrets
import signal
import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mcp import stdio_server
from mcp.server import CacheHint, Server

from gitobo import __version__
from gitobo.git import transport
from gitobo.git.libgit2 import limit_memory
from gitobo.server.instructions import instructions
from gitobo.server.oversized import without_oversized
from gitobo.server.pipes import StdioPipes
from gitobo.server.prompts import Prompts
from gitobo.server.resources import Resources
from gitobo.server.tool_calls import ToolCalls
from gitobo.server.worker import Worker
from gitobo.tools import Context
from gitobo.tools.selection import Selection

_GC_THRESHOLD = 5000
_LISTED = CacheHint(ttl_ms=60_000, scope="private")


def build_server(context: Context, selection: Selection = Selection()) -> Server[Any]:  # noqa: B008
    return _build(context, selection)[0]


def _build(context: Context, selection: Selection) -> tuple[Server[Any], ToolCalls]:
    if not (selection.whole_sets or "oboe_read_more" in selection.names):
        context = replace(context, cuts_texts=False)
    worker = Worker(context.with_caller(server=secrets.token_hex(6)))
    calls, prompts, resources = ToolCalls(worker, selection), Prompts(selection), Resources(worker)
    of_the_board: dict[str, Any] = {
        "on_list_resources": resources.list_resources,
        "on_list_resource_templates": resources.list_templates,
        "on_read_resource": resources.read,
        "on_subscribe_resource": resources.subscribe,
        "on_unsubscribe_resource": resources.unsubscribe,
        "on_subscriptions_listen": resources.listen,
    }
    server = Server(
        "oboe",
        version=__version__,
        instructions=instructions(selection),
        cache_hints={
            "server/discover": _LISTED,
            "tools/list": _LISTED,
            "prompts/list": _LISTED,
            "resources/list": _LISTED,
            "resources/templates/list": _LISTED,
        },
        on_list_tools=calls.list_tools,
        on_call_tool=calls.call_tool,
        on_list_prompts=prompts.list_prompts,
        on_get_prompt=prompts.get,
        **(of_the_board if selection.serves("board") else {}),
    )
    return server, calls


def serve(context: Context, selection: Selection) -> None:
    server, calls = _build(context, selection)

    def stop() -> None:
        context.stop_syncing()
        transport.stop_git(*threading.enumerate())

    def terminated() -> None:
        stop()
        os._exit(128 + signal.SIGTERM)

    async def run(lines: Any = None, pipes: Any = None) -> None:
        try:
            async with stdio_server(lines, pipes) as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
        finally:
            stop()

    async def main() -> None:
        # A plain handler would wait for the next request if the signal came just as the loop fell asleep.
        with suppress(NotImplementedError):  # Windows ends a process without a signal
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, terminated)
        if not StdioPipes.is_possible():
            await run()  # on the SDK's own streams
            return
        pipes = StdioPipes()
        calls.after_delivery = pipes.after_result
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(pipes.send_all())
            await run(without_oversized(pipes), pipes)
            pipes.close()

    limit_memory()
    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD)
    gc.enable()
    asyncio.run(main())
