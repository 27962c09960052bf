"""The one thread for calls on the store. A write may wait, so the event loop never does."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from threading import Event
from typing import Any, TypeVar

from mcp.server.context import ServerRequestContext

from gitobo import cancellation
from gitobo.tools import Context

T = TypeVar("T")
# Long enough for a reply to get out, which a busy thread would otherwise hold up.
_REPLY_SECONDS = 0.002
Request = ServerRequestContext[Any]


async def cancellable(start: Callable[[Callable[[], T]], Awaitable[T]], function: Callable[[], T]) -> T:
    """Have `start` run a function in a thread. Once this task is cancelled, the function cannot commit."""
    event, variables = Event(), copy_context()
    variables.run(cancellation.requested.set, event)
    try:
        return await start(lambda: variables.run(function))
    finally:
        event.set()


class Worker:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._thread = ThreadPoolExecutor(1, "store")
        self._jobs: list[Future[Any]] = []

    async def run(self, function: Callable[[], T], *, quick: bool = False) -> T:
        """A `quick` function runs on the spot if the thread is idle: the trip there would double its time.

        The first call may have a whole index to build, so it never counts as quick.
        """
        if quick and self._jobs and all(job.done() for job in self._jobs):
            return function()
        return await cancellable(lambda job: asyncio.wrap_future(self._submit(job)), function)

    def after_reply(self, function: Callable[[], None]) -> None:
        asyncio.get_running_loop().call_later(_REPLY_SECONDS, self._submit, function)

    def _submit(self, function: Callable[[], T]) -> Future[T]:
        job = self._thread.submit(function)
        self._jobs = [*(each for each in self._jobs if not each.done()), job]
        return job
