"""Calls that wait, for the state to change or for the network. The server goes on meanwhile; others block."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from gitobo.store.watch import POLL_SECONDS, Watch
from gitobo.tools.context import Context

# This keeps the waiter's heartbeat going, and a client's progress display.
_RECHECK_SECONDS = 5.0


@dataclass
class Parked:
    """`check` looks at the state and says whether to stop waiting. It must leave no trace.

    `settle` is given the seconds waited, and makes the reply. That must leave no trace either: only
    `delivered`, which runs once the caller has the reply, may note what was told.
    """

    watch: Watch
    seconds: float
    check: Callable[[], bool]
    settle: Callable[[float], dict[str, Any]]
    delivered: Callable[[], None]
    _began: float = field(default_factory=time.monotonic)

    @property
    def waited(self) -> float:
        return time.monotonic() - self._began

    def ticks(self) -> Iterator[bool]:
        """One value a poll, until the time is up: whether `check` is due."""
        checked = -_RECHECK_SECONDS
        while True:
            now = self.waited
            due = self.watch.moved() or now - checked >= _RECHECK_SECONDS
            checked = now if due else checked
            yield due
            if now >= self.seconds:
                return

    def block(self) -> dict[str, Any]:
        for due in self.ticks():
            if due and self.check():
                break
            time.sleep(POLL_SECONDS)
        return self.settle(self.waited)


@dataclass
class Aside:
    """A call that any thread may run, since its context shares no store with another."""

    context: Context
    run: Callable[[Context], dict[str, Any]]

    def block(self) -> dict[str, Any]:
        with closing(self.context):
            return self.run(self.context)
