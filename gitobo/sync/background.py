"""`oboe.autoSync`: a thread that syncs after each write, and asks the remote more often while an agent waits.

It has a store of its own, so no call ever waits for the network behind it.
"""

import logging
import random
import threading
import time
from contextlib import closing

from gitobo import cancellation
from gitobo.errors import OboeError
from gitobo.git.discovery import locate
from gitobo.git.repo import Repo
from gitobo.git.transport import stop_git
from gitobo.kinds import KINDS
from gitobo.store import Caller, LockPolicy, Store, Watch
from gitobo.sync.exchange import Exchange
from gitobo.sync.target import UNATTENDED_SECONDS, choose, state_branch, syncs_by_itself

_log = logging.getLogger(__name__)

_TICK_SECONDS = 0.25
_WAITING_SECONDS, _IDLE_SECONDS, _LONGEST_PAUSE = 3.0, 60.0, 300.0


class AutoSync:
    """The thread that syncs one repository in the background."""

    def __init__(self, repo: Repo, via: str) -> None:
        self._common_dir, self._caller = repo.common_dir, Caller(via)
        self._worktree = repo.location
        self._branch: str | None = None
        self._eager_until = 0.0
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="sync", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def serve(self, repo: Repo) -> None:
        """Sync from the worktree of the latest call, whose `.oboe.toml` may name the state's branch."""
        self._worktree = repo.location

    def expect_news(self, seconds: float) -> None:
        """Poll the remote more often for this many seconds, because an agent is waiting."""
        self._eager_until = max(self._eager_until, time.monotonic() + seconds)

    def stop(self) -> None:
        self._stop.set()
        stop_git(self._thread)

    def _run(self) -> None:
        cancellation.requested.set(self._stop)
        watch = Watch(self._common_dir)
        dirty, last, pause = True, time.monotonic(), 0.0
        while not self._stop.is_set():
            now = time.monotonic()
            dirty |= watch.moved()
            interval = _WAITING_SECONDS if now < self._eager_until else _IDLE_SECONDS
            if now - last >= (pause or (0 if dirty else interval)):
                dirty = not self._sync()
                longer = max(2 * pause, _WAITING_SECONDS) * random.uniform(1, 1.2)
                pause = min(longer, _LONGEST_PAUSE) if dirty else 0.0
                last = time.monotonic()
            self._stop.wait(_TICK_SECONDS)

    def _sync(self) -> bool:
        """Once its worktree is removed, it syncs from the main one, and to the same branch as before."""
        worktree = self._worktree
        exists = worktree.git_dir.is_dir() and worktree.root.is_dir()
        try:
            with closing(Store(worktree if exists else locate(self._common_dir), KINDS)) as store:
                if syncs_by_itself(store.repo):
                    branch = None if exists else state_branch(store.repo) or self._branch
                    target = choose(store.repo, branch=branch)
                    self._branch = target.branch
                    Exchange(store, self._caller, target, LockPolicy(), UNATTENDED_SECONDS).sync()
        except OboeError as error:
            if not self._stop.is_set():
                _log.warning("Sync failed, and will be tried again: %s", error.message)
            return False
        except Exception:
            _log.exception("Sync failed")
            return False
        return True
