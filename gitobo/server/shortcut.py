"""Tool calls that go round the SDK's dispatch, which takes longer than most of our tools do.

The SDK stays the judge of the protocol. A call comes this way only while the last one that it was given
has passed its checks, and only if it carries the same envelope. Everything else is left to the SDK.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from mcp_types import CONNECTION_CLOSED, SERVER_INFO_META_KEY
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic_core import from_json, to_json

from gitobo.server.calls import Calls, client_of, for_agent
from gitobo.server.oversized import refusal
from gitobo.server.worker import Request

# A later version may want more in a result than we know to put there.
_MODERN_VERSION = "2026-07-28"
_PLAIN_PARAMS = {"name", "arguments", "_meta"}


class _Accepted(NamedTuple):
    envelope: dict[str, Any]
    client: str | None
    frame: dict[str, Any]


class _Running(NamedTuple):
    number: int | str
    task: asyncio.Task[None]


def _envelope(meta: Mapping[str, Any]) -> dict[str, Any]:
    """What the protocol itself reads in `_meta`. Clients add keys of their own, which differ each time."""
    return {key: value for key, value in meta.items() if key.startswith("io.modelcontextprotocol/")}


class Shortcut:
    def __init__(self, calls: Calls, server_info: object, write: Callable[[str], Awaitable[None]]) -> None:
        self._calls, self._write = calls, write
        self._modern_frame = {"resultType": "complete", "_meta": {SERVER_INFO_META_KEY: server_info}}
        self._left_to_sdk: object = None
        self._accepted: _Accepted | None = None
        self._tasks = set[asyncio.Task[None]]()
        # By the id as text: the SDK lets a client cancel 7 as "7".
        self._cancellable: dict[str, _Running] = {}
        calls.on_accepted = self._learn

    def _learn(self, request: Request) -> None:
        """Waiting for the SDK's latest call also keeps calls in the order in which they were sent."""
        if request.request_id != self._left_to_sdk:
            return
        if request.protocol_version == _MODERN_VERSION:
            frame = self._modern_frame
        elif request.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS:
            frame = {}
        else:
            return
        meta = (request.params or {}).get("_meta") or {}
        self._accepted = _Accepted(_envelope(meta), client_of(request), frame)

    def take(self, line: str) -> bool:
        """Start on a message. False if it is for the SDK."""
        if refused := refusal(line):
            # The version is not known without parsing, and older ones pass over the keys of the modern frame.
            self._start(self._reply(refused.number, for_agent(refused.error), True, self._modern_frame))
            return True
        try:
            message = from_json(line)
        except ValueError:
            return False
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": int() | str() as number}}:
                if running := self._cancellable.pop(str(number), None):
                    running.task.cancel()
            case {"method": "tools/call", "id": number}:
                if self._accepted and self._is_plain(message, self._accepted):
                    task = self._start(self._answer(number, message["params"], self._accepted))
                    self._cancellable[str(number)] = _Running(number, task)
                    return True
                self._left_to_sdk, self._accepted = number, None
        return False

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    def _is_plain(self, message: dict[str, Any], accepted: _Accepted) -> bool:
        match message:
            case {"jsonrpc": "2.0", "id": number, "params": {"name": str(name)} as params}:
                meta = params.get("_meta", {})
                return (
                    type(number) in (int, str)
                    and params.keys() <= _PLAIN_PARAMS
                    and isinstance(params.get("arguments", {}), dict)
                    and isinstance(meta, dict)
                    and _envelope(meta) == accepted.envelope
                    and self._calls.is_plain(name)
                )
        return False

    async def _answer(self, number: int | str, params: dict[str, Any], accepted: _Accepted) -> None:
        text, is_error = await self._calls.answer(
            params["name"], params.get("arguments", {}), accepted.client
        )
        self._cancellable.pop(str(number), None)  # from here on, that would cut the line in two
        await self._reply(number, text, is_error, accepted.frame)

    async def _reply(self, number: int | str, text: str, is_error: bool, frame: dict[str, Any]) -> None:
        result = {"content": [{"type": "text", "text": text}], "isError": is_error, **frame}
        await self._send(id=number, result=result)

    async def _send(self, **message: object) -> None:
        with suppress(ConnectionError):  # the client has gone, and the end of its input will end us
            await self._write(to_json({"jsonrpc": "2.0", **message}).decode() + "\n")

    async def finish(self) -> None:
        """At the end of input, do as the SDK does: send the replies that are ready, and refuse the rest."""
        unanswered, self._cancellable = self._cancellable, {}
        for _, task in unanswered.values():
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for number, _ in unanswered.values():
            await self._send(id=number, error={"code": CONNECTION_CLOSED, "message": "Connection closed"})
