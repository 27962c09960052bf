"""Runs the server's reads and writes on threads, so that none of them stalls the event loop.

Writes take turns on one thread, in the order in which they came. Reads have another, so they are answered
while a write waits for a lock. A call that needs a remote gets a thread of its own.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from dataclasses import replace
from threading import Event
from typing import Any, TypeVar

from mcp.server import ServerRequestContext

from gitobo import cancellation
from gitobo.tools.context import Context, NeedsNetwork, OpenStores

T = TypeVar("T")

# Long enough for a reply to get out, which a busy thread would otherwise hold up.
_REPLY_SECONDS = 0.002
# How long a read waits for the writes that were sent before it, so that it usually sees them.
_EARLIER_WRITES_SECONDS = 0.5

Request = ServerRequestContext[Any]


async def _in_thread(thread: Executor | None, function: Callable[[], T]) -> T:
    """Run a function on a thread. If the awaiting task is cancelled, the function can no longer commit."""
    event, variables = Event(), copy_context()
    variables.run(cancellation.requested.set, event)
    try:
        return await asyncio.get_running_loop().run_in_executor(thread, variables.run, function)
    finally:
        event.set()


class Worker:
    def __init__(self, context: Context) -> None:
        self._reading = replace(context, may_use_network=False, stores=OpenStores())
        self._writing = replace(context, may_use_network=False, stores=OpenStores(indexes_later=True))
        self._reader, self._writer = ThreadPoolExecutor(1, "read"), ThreadPoolExecutor(1, "write")
        self._latest_write: asyncio.Future[None] | None = None

    async def read(self, function: Callable[[Context], T]) -> T:
        if self._latest_write and not self._latest_write.done():
            await asyncio.wait([self._latest_write], timeout=_EARLIER_WRITES_SECONDS)
        return await _in_thread(self._reader, lambda: function(self._reading))

    def before_next_read(self, function: Callable[[], None]) -> None:
        """Run a function on the reading thread, without waiting for it."""
        self._reader.submit(function)

    async def write(self, function: Callable[[Context], T]) -> T:
        loop = asyncio.get_running_loop()
        ended = self._latest_write = loop.create_future()
        try:
            return await _in_thread(self._writer, lambda: function(self._writing))
        except NeedsNetwork:
            pass
        finally:
            ended.set_result(None)
            loop.call_later(_REPLY_SECONDS, self._writer.submit, self._writing.stores.catch_up)

        def with_network() -> T:
            with closing(OpenStores()) as stores:
                return function(replace(self._writing, may_use_network=True, stores=stores))

        return await _in_thread(None, with_network)
