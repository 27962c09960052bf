"""`oboe.autoSync`: a thread that syncs after each write, and asks the remote more often while an agent waits.

It has a store of its own, so no call ever waits for the network behind it.
"""

import logging
import random
import threading
import time
from contextlib import closing
from pathlib import Path

from gitobo.errors import OboeError
from gitobo.kinds import KINDS
from gitobo.store import Caller, LockPolicy, Store, Watch
from gitobo.store.transport import PushRefused, stop_git
from gitobo.sync.exchange import Exchange
from gitobo.sync.target import UNATTENDED_SECONDS, choose, syncs_by_itself

_log = logging.getLogger(__name__)

_TICK_SECONDS = 0.25
_WAITING_SECONDS, _IDLE_SECONDS, _LONGEST_PAUSE = 3.0, 60.0, 300.0


class AutoSync:
    def __init__(self, git_dir: Path, via: str) -> None:
        self._git_dir, self._caller = git_dir, Caller(via)
        self._eager_until = 0.0
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="sync", daemon=True)
        self._thread.start()

    def expect_news(self, seconds: float) -> None:
        """Someone is waiting for this long."""
        self._eager_until = max(self._eager_until, time.monotonic() + seconds)

    def stop(self) -> None:
        self._stop.set()
        stop_git(self._thread)

    def _run(self) -> None:
        with closing(Store(self._git_dir, KINDS)) as store:
            watch = Watch(store.repo.common_dir)
            dirty, last, pause = True, time.monotonic(), 0.0
            while not self._stop.is_set():
                now = time.monotonic()
                dirty |= watch.moved()
                interval = _WAITING_SECONDS if now < self._eager_until else _IDLE_SECONDS
                if now - last >= (pause or (0 if dirty else interval)):
                    dirty = not self._sync(store)
                    longer = max(2 * pause, _WAITING_SECONDS) * random.uniform(1, 1.2)
                    pause = min(longer, _LONGEST_PAUSE) if dirty else 0.0
                    last = time.monotonic()
                self._stop.wait(_TICK_SECONDS)

    def _sync(self, store: Store) -> bool:
        try:
            if syncs_by_itself(store.repo):
                exchange = Exchange(store, self._caller, choose(store.repo), LockPolicy(), UNATTENDED_SECONDS)
                try:
                    exchange.sync()
                except PushRefused:
                    exchange.sync(push=False)  # we may read, though we may not write
                    raise
        except OboeError as error:
            if not self._stop.is_set():
                _log.warning("Sync failed, and will be tried again: %s", error.message)
            return False
        except Exception:
            _log.exception("Sync failed")
            return False
        return True
