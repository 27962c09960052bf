"""Waiting a limited time for a lock or a database that a suspended process may hold."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Generic, Protocol, TypeVar


class _Closable(Protocol):
    def close(self) -> None: ...


C = TypeVar("C", bound=_Closable)


class TimedAcquire(Generic[C]):
    """Acquire a resource with a timeout, since its holder may be a suspended process.

    A blocking call cannot be interrupted, and polling is unfair, so a helper thread blocks instead.
    An abandoned helper closes what it finally gets. Until then no other is started, which is why only
    the first call pays for a stopped process.
    """

    def __init__(self) -> None:
        self._latest: Future[C | None] | None = None

    def run(
        self, fetch: Callable[[], C | None], seconds: float, again: Callable[[], bool] = lambda: False
    ) -> C | None:
        """Acquire the resource. Each time that the timeout passes, `again` says whether to wait once more."""
        if self._latest and not self._latest.done():
            return None
        future = self._latest = Future[C | None]()

        def work() -> None:
            try:
                future.set_result(fetch())
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        try:
            while not wait([future], seconds).done and again():
                pass
            return future.result(0)
        except (TimeoutError, KeyboardInterrupt) as reason:
            future.add_done_callback(self._discard)
            if isinstance(reason, KeyboardInterrupt):
                raise
            return None

    @staticmethod
    def _discard(future: Future[C | None]) -> None:
        if not future.exception() and (late := future.result()):
            late.close()
