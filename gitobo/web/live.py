"""Server-sent events. They carry no data: each tells the page to fetch itself again."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable

from gitobo.git.repo import Repo
from gitobo.store.watch import POLL_SECONDS
from gitobo.tools.internal.pages.common import PageWatch

# Presence and the policy file change with no commit.
_ANYWAY_SECONDS = 15


async def changes(repo: Repo, stopping: Callable[[], bool]) -> AsyncIterator[str]:
    """The stream of events for one page.

    The first event is sent at once, to cover whatever happened while the page was not listening.

    The stream ends by itself when the server stops, which would otherwise wait for every open page.
    """
    watch, due = PageWatch(repo), 0.0
    while not stopping():
        if watch.moved() or time.monotonic() >= due:
            due = time.monotonic() + _ANYWAY_SECONDS
            yield "retry: 1000\ndata: changed\n\n"
        await asyncio.sleep(POLL_SECONDS)
