"""`tools/list` and `tools/call`."""

import asyncio
import logging
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any

from mcp import types

from gitobo.errors import OboeError
from gitobo.server.elicitation import Elicitation
from gitobo.server.schemas import listing
from gitobo.server.worker import Request, Worker, cancellable
from gitobo.store.watch import POLL_SECONDS
from gitobo.tools import Reply, Tool, all_tools, find_tool
from gitobo.tools.asking import AwaitingAnswer, request_approval
from gitobo.tools.parking import Aside, Parked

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


class Calls:
    def __init__(self, worker: Worker, toolsets: Collection[str]) -> None:
        self._worker, self._toolsets = worker, toolsets
        self._elicitation = Elicitation(worker)
        self.on_accepted: Callable[[Request], None] = lambda request: None
        # Where nothing reports that a reply was written, it counts as delivered once it is on its way.
        self.after_delivery: Callable[[object, Callable[[], None]], object] = lambda number, function: (
            asyncio.get_running_loop().call_soon(function)
        )

    @cached_property
    def _tools(self) -> dict[str, Tool]:
        """Imported on first use, so that the answer to `initialize` does not wait for them."""
        return all_tools(self._toolsets)

    @cached_property
    def _listings(self) -> list[types.Tool]:
        return [listing(tool) for tool in self._tools.values()]

    async def list_tools(self, request: Request, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._listings)

    async def call_tool(
        self, request: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        self.on_accepted(request)
        client = client_of(request)
        try:
            tool = find_tool(params.name, self._tools)
            if tool is request_approval and (asked := await self._elicitation.ask(request, params, client)):
                return _result(tool.render(asked)) if isinstance(asked, dict) else asked
            reply = await self._run(tool, params.arguments or {}, client)
            if isinstance(reply, Parked):
                reply = await self._wait(request, reply)
            return _result(tool.render(reply))
        except Exception as error:
            return _result(_explained(params.name, error), is_error=True)

    def is_plain(self, name: str) -> bool:
        """Whether a tool needs nothing of the client while it runs, so that `answer` can serve it."""
        return name in self._tools and not self._tools[name].waits

    async def answer(self, name: str, given: Mapping[str, Any], client: str | None) -> tuple[str, bool]:
        """The text of a plain tool's result, and whether it is an error."""
        try:
            reply = await self._run(tool := self._tools[name], given, client)
            assert isinstance(reply, dict), "a tool that parks must say that it waits"
            return _valid(tool.render(reply)), False
        except Exception as error:
            return _valid(_explained(name, error)), True

    async def _run(self, tool: Tool, given: Mapping[str, Any], client: str | None) -> Reply | Parked:
        context = self._worker.context
        arguments, unknown = tool.arguments.read(tool.name, given)

        def start() -> Reply | Parked | Aside:
            context.client = client
            return tool.start(context, arguments, unknown)

        quick = tool.quick and not arguments.takes_hold
        reply = await self._worker.run(start, quick=quick)
        if not quick:
            self._worker.after_reply(context.catch_up)
        return await cancellable(asyncio.to_thread, reply.block) if isinstance(reply, Aside) else reply

    async def _wait(self, request: Request, parked: Parked) -> Reply:
        """Sleep on the event loop, so that other calls go on and cancelling this one ends it."""
        reported = 0.0
        notice = parked.notice if isinstance(parked, AwaitingAnswer) else "Waiting"
        for due in parked.ticks():
            if due and await self._worker.run(parked.check):
                break
            if due and parked.waited - reported >= _PROGRESS_SECONDS:
                reported = parked.waited
                await request.session.report_progress(reported, parked.seconds, notice)
            await asyncio.sleep(POLL_SECONDS)
        self.after_delivery(request.request_id, parked.delivered)
        return parked.settle(parked.waited)
