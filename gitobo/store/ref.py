"""The state ref: compare-and-swap, and recovery of the `state.lock` that a killed writer leaves.

Git guards a ref with a lock file, and nothing removes that file when its owner dies. Removing it by
age loses data: a stopped writer wakes and renames the next writer's empty lock over the ref. So we
remove only a lock that a dead writer of ours is shown to have left:

1. While it moves the ref, a writer holds `move.lock` shared, and keeps a marker named for its commit.
2. Whoever holds `move.lock` exclusively therefore sees only dead writers' markers.
3. Git takes `state.lock` too. So the lock must also fit a marker (made just after it, and empty or
   holding its commit), and stay untouched through a grace period.
4. Markers that outlive `state.lock` prove nothing about the next one, and are swept.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pygit2

from gitobo import disk, permissions
from gitobo.errors import InvalidInput
from gitobo.git.command import GitFailed
from gitobo.git.objects import Damaged
from gitobo.ids import CommitId
from gitobo.locks import lock, touch
from gitobo.store.repo import StateRepo

REF = "refs/oboe/state"
GRACE_SECONDS = 2.0
_POLL_SECONDS = 0.02
# A writer takes the lock straight after it makes its marker. One that comes later is somebody else's.
_MARKER_TO_LOCK_NS = 2 * 10**9

# Neither libgit2 nor git gives these failures a code.
_LOST = ("old reference value does not match", "but expected", "already exists", "unable to resolve")
_LOCKED = ("failed to lock file", "File exists", "cannot lock references")


class RaceLost(Exception):
    """The ref no longer points at the commit that the change was built on."""


class Locked(Exception):
    """Another process holds a lock that a move needs; the argument is its file."""


class LockPolicy(NamedTuple):
    """How long a write keeps trying. A timeout of None is no limit."""

    blocking: bool = True
    timeout: float | None = 30.0

    def deadline(self) -> float:
        if not self.blocking:
            return time.monotonic()
        return time.monotonic() + (self.timeout or float("inf"))

    @classmethod
    def configured(cls, timeout: str | None = None, fail_fast: bool = False) -> "LockPolicy":
        """The policy of these flags, or else of OBOE_LOCK_POLICY and OBOE_LOCK_TIMEOUT."""
        word = "fail-fast" if fail_fast else os.environ.get("OBOE_LOCK_POLICY", "").strip().lower()
        if word not in ("", "block", "fail-fast"):
            raise InvalidInput(f"OBOE_LOCK_POLICY is '{word}'.", "Set it to block or fail-fast.")
        text = (timeout or os.environ.get("OBOE_LOCK_TIMEOUT") or "30").strip().lower()
        try:
            seconds = 0.0 if text == "none" else float(text)
        except ValueError:
            source = "--lock-timeout" if timeout else "OBOE_LOCK_TIMEOUT"
            raise InvalidInput(f"{source} is '{text}'.", "Give a number of seconds, or none.") from None
        return cls(word != "fail-fast", seconds if 0 < seconds < float("inf") else None)


class StateRef:
    """Reads and moves `refs/oboe/state`, and removes the lock file that a dead writer has left on it."""

    def __init__(self, repo: StateRepo) -> None:
        self._repo = repo
        self.file = repo.common_dir / REF
        self.lock_file = repo.common_dir / (
            "reftable/tables.list.lock" if repo.uses_reftable else f"{REF}.lock"
        )
        self.reflog = repo.common_dir / "logs" / REF
        self._move_lock = repo.local_dir / "move.lock"
        self._markers = repo.local_dir / "moving"

    def read(self) -> CommitId | None:
        try:
            return self._repo.read_ref(REF)
        except (pygit2.GitError, GitFailed) as error:
            raise Damaged(f"{REF} is unreadable ({error})") from error

    def move(self, old: CommitId | None, new: CommitId) -> None:
        """Point the ref at `new` if it is still at `old`. Raises RaceLost or Locked."""
        try:
            if self._repo.uses_reftable:
                self._repo.run(
                    *self._repo.fsync_options, "update-ref", "--create-reflog", REF, new, old or ""
                )
                self._repo.sync_folder(self.lock_file.parent)
                return
            # Staying off `move.lock` while the ref is locked keeps it free for a recoverer.
            if self.lock_file.exists():
                raise Locked(self.lock_file)
            with self.marked(new), permissions.creating(self.file), permissions.creating(self.reflog):
                self._swap(old, new)
            if self._repo.fsync:  # libgit2 has called fsync on the ref and its folder
                disk.flush_drive(self._repo.common_dir)
        except (pygit2.GitError, OSError, GitFailed) as error:
            if any(words in str(error) for words in _LOST):
                raise RaceLost from error
            if any(words in str(error) for words in _LOCKED):
                raise Locked(self.lock_file) from error
            if self.read() != new:  # syncing the folder can still fail once the ref has moved
                raise

    def _swap(self, old: CommitId | None, new: CommitId) -> None:
        git = self._repo.libgit2
        if old is None:
            # The reflog is how a repair finds the commits behind a damaged one.
            pygit2.RefdbFsBackend(git).ensure_log(REF)
            # references.create(force=False) checks before it locks, so several creators can win.
            with git.transaction() as transaction:
                transaction.lock_ref(REF)
                if self.read() is not None:
                    raise RaceLost
                transaction.set_target(REF, pygit2.Oid(hex=new))
            return
        try:
            reference = git.references[REF].resolve()
            if str(reference.target) != old:
                raise RaceLost
            reference.set_target(new)  # compares against the value that `reference` was read with
        except KeyError as error:
            raise RaceLost from error

    @contextmanager
    def marked(self, commit: CommitId | None) -> Iterator[None]:
        """Hold `move.lock` shared, and keep a marker for this commit, while the ref is moved."""
        self.sweep()
        held = lock(self._move_lock, shared=True)
        if held is None:
            raise Locked(self._move_lock)
        with held:
            marker = f"{self._markers}/{commit or ''}.{os.getpid()}"
            touch(marker)
            try:
                yield
            finally:
                with suppress(OSError):
                    os.unlink(marker)

    def _list_markers(self) -> list[Path]:
        try:
            return list(self._markers.iterdir())
        except FileNotFoundError:
            return []

    @contextmanager
    def _dead_markers(self) -> Iterator[list[Path]]:
        """The dead writers' markers, while no writer can start a move. Empty if one is under way."""
        held = lock(self._move_lock) if self._list_markers() else None
        if held is None:
            yield []
            return
        with held:
            yield self._list_markers()

    def sweep(self) -> None:
        """Delete dead writers' markers, unless there is a lock file that one of them may account for."""
        with self._dead_markers() as markers:
            if markers and not self.lock_file.exists():
                for marker in markers:
                    marker.unlink(missing_ok=True)

    def _lock_identity(self) -> tuple[int, int] | None:
        try:
            status = self.lock_file.stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_mtime_ns

    def _stale_lock(self, markers: list[Path]) -> tuple[int, int] | None:
        """The lock file's inode and time, if it was left by the writer of one of these markers."""
        with suppress(FileNotFoundError):
            if identity := self._lock_identity():
                content = self.lock_file.read_text("ascii", "replace").strip()
                for marker in markers:
                    later = identity[1] - marker.stat().st_mtime_ns
                    if marker.name.startswith(content) and (content or 0 <= later <= _MARKER_TO_LOCK_NS):
                        return identity
        return None

    def is_moving(self) -> bool:
        """Whether a live process of ours is in the middle of a move or a recovery."""
        with suppress(OSError):
            if (held := lock(self._move_lock)) is None:
                return True
            held.close()
        return False

    def _blocking_lock(self) -> tuple[Path, object] | None:
        if identity := self._lock_identity():
            return self.lock_file, identity
        with suppress(OSError):
            if (held := lock(self._move_lock, shared=True)) is None:
                return self._move_lock, None
            held.close()
        return None

    def lasting_lock(self, seconds: float) -> Path | None:
        """The lock file that keeps writers out, if it stays the same for this long."""
        first, until = self._blocking_lock(), time.monotonic() + seconds
        while first and self._blocking_lock() == first:
            if time.monotonic() >= until:
                return first[0]
            time.sleep(_POLL_SECONDS)
        return None

    def is_stale(self) -> bool:
        """Whether the ref's lock file seems to be a dead writer's."""
        with self._dead_markers() as markers:
            return self._stale_lock(markers) is not None

    def recover(self) -> bool:
        """Remove the lock file if a dead writer left it. True if the lock that we suspected is gone."""
        with self._dead_markers() as markers:
            suspect = self._stale_lock(markers)
        if suspect is None:
            return False
        # The wait is outside `move.lock`, so that a recoverer who is stopped here holds up nobody.
        until = time.monotonic() + GRACE_SECONDS
        while time.monotonic() < until:
            time.sleep(_POLL_SECONDS)
            if self._lock_identity() != suspect:
                return True
        with self._dead_markers() as markers:
            if self._stale_lock(markers) == suspect:
                self.lock_file.unlink()
        self.sweep()
        return self._lock_identity() != suspect
