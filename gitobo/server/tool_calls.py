"""Handles the MCP requests `tools/list` and `tools/call`."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cached_property
from typing import Any, Literal

from mcp import types

from gitobo.errors import OboeError
from gitobo.server.elicitation import Elicitation
from gitobo.server.schemas import listing
from gitobo.server.worker import Request, Worker
from gitobo.store.watch import POLL_SECONDS
from gitobo.tools import Context, Tool, find_tool
from gitobo.tools.approval_requests import request_approval
from gitobo.tools.selection import Selection
from gitobo.tools.waiting_call import WaitingCall

_log = logging.getLogger(__name__)
_PROGRESS_SECONDS = 1.0


def client_of(request: Request) -> str | None:
    hello = request.session.client_params
    return hello.client_info.name if hello else None


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()  # a path need not be valid Unicode


def for_agent(error: OboeError) -> str:
    return f"{error.message} {error.tool_hint}".strip()


def _explained(tool: str, error: Exception) -> str:
    if isinstance(error, OboeError):
        return for_agent(error)
    _log.error("%s failed", tool, exc_info=error)
    return f"This is a bug in gitobo: {error!r}. The server's log has more."


def _result(text: str, is_error: bool = False) -> types.CallToolResult:
    # Text only: given structured content as well, several clients drop one or the other.
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=_valid(text))], is_error=is_error
    )


class ToolCalls:
    def __init__(self, worker: Worker, selection: Selection) -> None:
        self._worker, self._selection = worker, selection
        self._elicitation = Elicitation(worker)
        # Where nothing reports that a reply was written, it counts as delivered once it is on its way.
        self.after_delivery: Callable[[object, Callable[[], None]], object] = lambda number, function: (
            asyncio.get_running_loop().call_soon(function)
        )

    @cached_property
    def _tools(self) -> dict[str, Tool[Any]]:
        """Imported on first use, so that the answer to `initialize` does not wait for them."""
        return self._selection.tools()

    @cached_property
    def _listings(self) -> list[types.Tool]:
        return [listing(tool, self._selection.listed_options(name)) for name, tool in self._tools.items()]

    async def list_tools(self, request: Request, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._listings)

    async def call_tool(
        self, request: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        client = client_of(request)
        try:
            tool = find_tool(params.name, self._tools)
            if tool is request_approval and (asked := await self._elicitation.ask(request, params, client)):
                return _result(tool.render(asked)) if isinstance(asked, dict) else asked
            return _result(await self._run(request, tool, params.arguments or {}, client))
        except Exception as error:
            return _result(_explained(params.name, error), is_error=True)

    async def _run(
        self, request: Request, tool: Tool[Any], given: Mapping[str, Any], client: str | None
    ) -> str:
        arguments, unknown = tool.arguments.read(tool.name, given)
        run = self._worker.read if tool.read_only or arguments.only_reads else self._worker.write

        def start(context: Context) -> str | WaitingCall[Any]:
            reply = tool.start(context.with_caller(client=client), arguments, unknown)
            return reply if isinstance(reply, WaitingCall) else tool.text_for(context, arguments, reply)

        if isinstance(started := await run(start), str):
            return started
        reply = await self._wait(request, started)
        return await self._worker.read(lambda context: tool.text_for(context, arguments, reply))

    async def _wait(self, request: Request, call: WaitingCall[Any]) -> Any:
        """Sleep on the event loop, so that other calls go on and cancelling this one ends it."""
        ticks, reported = call.ticks(), 0.0

        def poll(_: Context) -> Literal["over", "checked", "idle"]:
            due = next(ticks, None)
            return "over" if due is None or (due and call.check()) else "checked" if due else "idle"

        with ExitStack() as waiting:
            await self._worker.read(lambda _: waiting.enter_context(call.while_waiting()))
            while (outcome := await self._worker.read(poll)) != "over":
                if outcome == "checked" and call.waited - reported >= _PROGRESS_SECONDS:
                    reported = call.waited
                    await request.session.report_progress(reported, call.seconds, call.notice)
                await asyncio.sleep(POLL_SECONDS)
        self.after_delivery(request.request_id, lambda: self._worker.before_next_read(call.delivered))
        return call.settle(call.waited)
