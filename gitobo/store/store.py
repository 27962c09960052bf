"""`Store`, through which all reads and writes of the state go."""

import os
import random
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO, Generic, NamedTuple, TypeVar

import pygit2

from gitobo import cancellation, permissions, progress
from gitobo.errors import Busy, InvalidInput, OboeError, StorageError
from gitobo.git.checkout import Checkout
from gitobo.git.command import GitFailed
from gitobo.git.discovery import RepoLocation
from gitobo.git.objects import Damaged
from gitobo.ids import CommitId
from gitobo.limits import MB
from gitobo.locks import lock
from gitobo.store import loose, objects
from gitobo.store.events import Caller
from gitobo.store.history import HistoryBehind
from gitobo.store.index import Index
from gitobo.store.index_check import IndexCheck, check
from gitobo.store.kind import Kind
from gitobo.store.records import EVENT_FILE, FORMAT_FILE, FORMAT_VERSION, encode
from gitobo.store.redact import Redactor
from gitobo.store.ref import REF, Locked, LockPolicy, RaceLost, StateRef
from gitobo.store.repo import StateRepo
from gitobo.store.snapshot import Snapshot, Transaction, event_of
from gitobo.store.timed_acquire import TimedAcquire
from gitobo.times import now

T = TypeVar("T")
S = TypeVar("S", bound=Snapshot)

_QUEUE_SECONDS = 1.0
# libgit2 keeps the packs that gc has deleted open until the repository is.
_REOPEN_SECONDS = 300
# Loose objects are packed about once for every so many bytes of large records.
_LOOSE_BYTES, _LARGE_BYTES = 8 * MB, 16_384


class Receipt(NamedTuple, Generic[T]):
    """What a write's function returned, its commit if it changed anything, and what to tell the caller."""

    value: T
    commit: CommitId | None
    redacted: list[str]
    warnings: list[str]


def _receipt(value: T, tx: Transaction, commit: CommitId | None = None) -> Receipt[T]:
    return Receipt(value, commit, sorted(tx.redacted), tx.warnings)


def _pauses() -> Iterator[float]:
    longest = 0.004
    while True:
        yield random.uniform(0, longest)
        longest = min(longest * 2, 0.25)


class Store:
    """The state of one repository. Calls from several threads take turns."""

    def __init__(
        self,
        location: RepoLocation,
        kinds: Sequence[Kind[Any]],
        *,
        queue: bool = True,
        scratch: Path | None = None,
    ) -> None:
        self._location, self.kinds, self._scratch = location, kinds, scratch
        self._queue = TimedAcquire[BinaryIO]() if queue else None
        self._turn = threading.RLock()
        self._depth = 0
        # If true, a write leaves the index behind, and the caller calls `catch_up` after sending its reply.
        self.indexes_later = False
        self._is_behind = False
        with self._explained("open"):
            self._open()

    def _open(self) -> None:
        self.repo = StateRepo(self._location, self._scratch)
        self.ref = StateRef(self.repo)
        self.index = Index(self.repo, self.ref, self.kinds)
        self._queue_file = self.repo.local_dir / "queue.lock"
        self._opened_at = time.monotonic()

    def close(self) -> None:
        with self._turn:
            self.index.close()
            self.repo.close()

    def reopen(self) -> None:
        with self._turn:
            self.close()
            self._open()

    @contextmanager
    def scratch(self) -> Iterator["Store"]:
        """A temporary store on the same state, for a dry run. Its new objects are deleted afterwards."""
        from tempfile import TemporaryDirectory

        # If we are killed, gc removes a folder of this name.
        with (
            self._explained("sync"),
            TemporaryDirectory(prefix="tmp_objdir-", dir=self.repo.objects_dir) as name,
        ):
            for folder in (Path(name), Path(name, "info"), Path(name, "pack")):
                with permissions.creating(folder):
                    folder.mkdir(exist_ok=True)
            Path(name, "info/alternates").write_bytes(b"..\n")
            with closing(Store(self._location, self.kinds, scratch=Path(name))) as store:
                yield store

    @contextmanager
    def using(self, verb: str) -> Iterator[None]:
        """Hold the lock that lets one thread at a time use the repository."""
        with self._turn, self._explained(verb):
            if not self._depth and time.monotonic() - self._opened_at > _REOPEN_SECONDS:
                self.reopen()
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except Damaged as error:
            raise StorageError(f"The state is damaged: {error}.", "Run `git oboe doctor --fix`.") from error
        except (OSError, pygit2.GitError, GitFailed) as error:
            untouched = "" if verb == "repair" else "Nothing was changed. "
            raise StorageError(
                f"Cannot {verb} the state in {self._location.git_dir}: {error}.",
                f"{untouched}Check free space and permissions, then run `git oboe doctor`.",
            ) from error

    def read(self, caller: Caller, look: Callable[[Snapshot], T], *, history: bool = False) -> T:
        """Run `look` on the current state. `history` also brings the tables of commits up to date."""
        with self.using("read"), progress.stage("Reading"):
            return self._run(Snapshot, caller, look, history)[0]

    def _run(self, view: type[S], caller: Caller, function: Callable[[S], T], history: bool) -> tuple[T, S]:
        def attempt(begin: Callable[[bool], tuple[sqlite3.Connection, CommitId | None]]) -> tuple[T, S]:
            with_history = history
            while True:
                snapshot = view(self.repo, self.kinds, *begin(with_history), caller)
                try:
                    value = function(snapshot)
                    snapshot.judge()
                    return value, snapshot
                except HistoryBehind:
                    with_history = True
                finally:
                    snapshot.close()

        # On any doubt, rebuild. If that does not help, only git is left to be at fault.
        try:
            return attempt(self.index.begin)
        except Damaged:
            # This raises if git is at fault. The index is then kept: a repair finds records through it.
            with closing(self.index.empty()) as db:
                self.index.fill(db, self.ref.read())
        except sqlite3.DatabaseError:
            pass
        self.index.discard()
        with suppress(sqlite3.DatabaseError):
            return attempt(self.index.begin)
        return attempt(self.index.begin_afresh)

    def check_index(self, caller: Caller, look: Callable[[Snapshot], T], *, repair: bool) -> IndexCheck[T]:
        """Compare the index with a new one, and run `look` on both. With `repair`, a wrong one is rebuilt."""
        with self.using("read"), progress.stage("Checking"):
            found = self._run(Snapshot, caller, lambda view: check(self.repo, self.index, view, look), False)[
                0
            ]
            if repair and found.differences:
                self.index.discard()
                self.index.begin()[0].rollback()
            return found

    def write(
        self,
        caller: Caller,
        change: Callable[[Transaction], T],
        policy: LockPolicy | None = None,
        *,
        dry_run: bool = False,
        often_unchanged: bool = False,
    ) -> Receipt[T]:
        """Run `change` on a transaction, and commit the records that it puts.

        If another writer moves the ref first, `change` runs again, so it must have no other effect. With
        `often_unchanged`, it is tried once before waiting in the writers' queue, in case it changes nothing.
        """
        policy = policy or LockPolicy()
        deadline = policy.deadline()
        pauses = _pauses()
        with self.using("write"), progress.stage("Writing"), ExitStack() as leaving:
            if dry_run or often_unchanged:
                value, tx = self._run(Transaction, caller, change, False)
                if dry_run or not tx.files:
                    return _receipt(value, tx)
            turn = None
            while True:
                # Whoever gave up on the queue tries it again after a lost race, or racers would multiply.
                turn = turn or leaving.enter_context(self._queued(deadline))
                value, tx = self._run(Transaction, caller, change, False)
                if not tx.files:
                    return _receipt(value, tx)
                commit = self._write_objects(tx)
                if self._publish(tx.commit, commit, policy, deadline):
                    self.index.just_written = tx.written()
                    self._after_write(commit, max(map(len, tx.files.values())))
                    return _receipt(value, tx, commit)
                if time.monotonic() >= deadline:
                    raise _busy(f"Other writers kept moving {REF}", policy)
                time.sleep(next(pauses))

    def prepare(self, caller: Caller, change: Callable[[Transaction], T]) -> Receipt[T]:
        """Like `write`, but without moving the ref. Use `advance` to move it to the commit later."""
        with self.using("write"):
            value, tx = self._run(Transaction, caller, change, False)
            return _receipt(value, tx, self._write_objects(tx) if tx.files else None)

    def write_commit(
        self,
        caller: Caller,
        action: str,
        subject: str,
        parents: Sequence[CommitId],
        blobs: Mapping[str, str],
        files: Mapping[str, bytes],
    ) -> CommitId:
        """Write a commit without a transaction: the last parent's tree with these changes. No ref moves."""
        redactor = Redactor.of(self.repo)
        event = event_of(Checkout(self.repo), self.repo.place(), caller.shortened(redactor), action, now())
        return self._commit(parents, subject, blobs, {**files, EVENT_FILE: encode(redactor.clean(event))})

    def advance(self, onto: Callable[[CommitId | None], CommitId | None], policy: LockPolicy) -> None:
        """Move the ref to the commit that `onto` returns for the current tip.

        If another writer moves the ref first, `onto` is called again.
        """
        deadline = policy.deadline()
        with self.using("write"), progress.stage("Writing"), self._queued(deadline):
            while (new := onto(old := self.ref.read())) and new != old:
                if self._publish(old, new, policy, deadline):
                    self._after_write(new)
                    return
                if time.monotonic() >= deadline:
                    raise _busy(f"Other writers kept moving {REF}", policy)

    def _queued(self, deadline: float) -> AbstractContextManager[object]:
        """Wait briefly for our turn among the writers.

        This only avoids wasted work. Correctness rests on the compare-and-swap of the ref.
        """
        held = None
        if self._queue:
            file = self._queue_file

            def is_moving() -> bool:
                # Each holder touches the file. Leaving a queue that is merely long starts a race, and
                # every race makes the queue slower.
                age = time.time() - file.stat().st_mtime
                return 0 <= age < _QUEUE_SECONDS / 2 and time.monotonic() + 2 * _QUEUE_SECONDS < deadline

            with suppress(OSError):
                held = lock(file)
                seconds = min(_QUEUE_SECONDS, (deadline - time.monotonic()) / 2)
                if held is None and seconds > 0:
                    held = self._queue.run(lambda: lock(file, wait=True), seconds, is_moving)
                if held:
                    os.utime(file)
        return held or nullcontext()

    def _write_objects(self, tx: Transaction) -> CommitId:
        assert tx.action.name, "a change must describe itself"
        files = {**tx.files, EVENT_FILE: tx.event()}
        if tx.commit is None:
            files[FORMAT_FILE] = encode({"version": FORMAT_VERSION})
        return self._commit([tx.commit] if tx.commit else [], tx.subject, {}, files)

    def _commit(
        self, parents: Sequence[CommitId], subject: str, blobs: Mapping[str, str], files: Mapping[str, bytes]
    ) -> CommitId:
        """A commit of the last parent's tree, with these blobs and files set."""
        repo = self.repo
        repo.apply_fsync()

        with loose.batch(repo):
            base = repo.objects.tree_of(parents[-1] if parents else None)
            tree = objects.write_tree(repo, base, {**blobs, **objects.write_blobs(repo, files)})
            return objects.write_commit(repo, tree, list(parents), f"{subject}\n")

    def _publish(self, old: CommitId | None, new: CommitId, policy: LockPolicy, deadline: float) -> bool:
        """Move the ref, waiting out its lock. False if the race is lost."""
        pauses = _pauses()
        while True:
            cancellation.check()
            try:
                self.ref.move(old, new)
            except RaceLost:
                return False
            except Locked as locked:
                if self.ref.recover():
                    continue
                if time.monotonic() >= deadline:
                    raise _busy(f"Another process, running or stopped, holds {locked}", policy) from None
                time.sleep(next(pauses))
            else:
                return True

    def catch_up(self) -> None:
        """Index what was just written. If that fails, the write stands, and the next call makes up for it."""
        with self._turn, suppress(sqlite3.Error, Damaged, OboeError, OSError):
            if self._is_behind:
                self._is_behind = False
                self.index.begin()[0].rollback()

    def _after_write(self, commit: CommitId, largest: int = 0) -> None:
        self._is_behind = True
        if not self.indexes_later:
            self.catch_up()
        # The commit's id serves as a random number, so that there is no counter to keep.
        if commit.startswith("00"):
            self.repo.git.run_in_background("gc", "--auto", "--quiet")
        # `gc --auto` counts objects and not their bytes, and each version of a large record is a whole copy.
        elif largest > max(_LARGE_BYTES, int(commit[-8:], 16) % _LOOSE_BYTES):
            with suppress(InvalidInput):
                if self.repo.flag("maintenance.auto", True):
                    self.repo.git.run_in_background("maintenance", "run", "--task=loose-objects", "--quiet")


def _busy(cause: str, policy: LockPolicy) -> Busy:
    limit = f"gave up after {policy.timeout:g} s" if policy.blocking else "the lock policy is fail-fast"
    return Busy(
        f"{cause}; {limit}. Nothing was changed.",
        "Try again, or wait longer with --lock-timeout. If it lasts, run `git oboe doctor`.",
        "Try again, or wait longer with oboe_set_lock_policy. If it lasts, run `git oboe doctor`.",
    )
