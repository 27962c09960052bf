"""`WaitingCall`, which a tool returns when it must wait for the state to change before it can reply.

The MCP server serves other calls in the meantime. The other front ends block.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from gitobo.store.watch import POLL_SECONDS, Watch

R = TypeVar("R", bound=Mapping[str, Any])

# This keeps the waiter's heartbeat going, and a client's progress display.
_RECHECK_SECONDS = 5.0


@dataclass
class WaitingCall(Generic[R]):
    """A call that waits up to `seconds`, and the functions with which a front end finishes it.

    `check` reads the state and says whether to stop waiting. `settle` is given the seconds waited, and makes
    the reply. Neither may have side effects, since the reply may be lost. Only `delivered`, which runs once
    the caller has the reply, may record what the caller was told.
    """

    watch: Watch
    seconds: float
    check: Callable[[], bool]
    settle: Callable[[float], R]
    delivered: Callable[[], None]
    # For a client that shows progress to its user.
    notice: str = "Waiting"
    # Entered for as long as the call waits, however that ends.
    while_waiting: Callable[[], AbstractContextManager[object]] = nullcontext
    _began: float = field(default_factory=time.monotonic)

    @staticmethod
    def ready(watch: Watch, reply: R, delivered: Callable[[], None]) -> "WaitingCall[R]":
        """A wait that has its reply already."""
        return WaitingCall(watch, 0, lambda: True, lambda waited: reply, delivered)

    @property
    def waited(self) -> float:
        return time.monotonic() - self._began

    def ticks(self) -> Iterator[bool]:
        """Yield once for each poll until the time is up. The value says whether to call `check` now."""
        checked = -_RECHECK_SECONDS
        while True:
            now = self.waited
            due = self.watch.moved() or now - checked >= _RECHECK_SECONDS
            checked = now if due else checked
            yield due
            if now >= self.seconds:
                return

    def block(self) -> R:
        with self.while_waiting():
            for due in self.ticks():
                if due and self.check():
                    break
                time.sleep(POLL_SECONDS)
        return self.settle(self.waited)
