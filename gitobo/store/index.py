"""A SQLite index of the records, which can be rebuilt from git at any time.

The index is labelled with the commit whose records it holds.

It holds the columns that queries need and each record's blob id. The records themselves are read
from git, so a damaged index can never put wrong bytes into the state.
"""

import sqlite3
import time
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from gitobo import cancellation
from gitobo.ids import CommitId, Key
from gitobo.store import history, queries
from gitobo.store.heartbeat import beating, is_beating
from gitobo.store.index_batch import Batch, RowidOf, read_batch
from gitobo.store.index_file import BUSY_MS, SharedFile, connect, error_code, in_bulk
from gitobo.store.kind import Kind
from gitobo.store.queries import Row
from gitobo.store.records import FORMAT_FILE, FORMAT_VERSION, Record, check_format, path_of
from gitobo.store.ref import StateRef
from gitobo.store.repo import StateRepo
from gitobo.threads import one_ahead

# A process can be alive and stuck, as on a terminal that takes no more output.
_LONGEST_WAIT_SECONDS, _PAUSE_SECONDS = 300, 0.05
_UNAVAILABLE = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
}


def _any_rowid(folder: str, key: Key) -> None:
    return None


def _unavailable(error: Exception) -> bool:
    """True if the shared file is out of reach for now, as opposed to damaged."""
    return isinstance(error, OSError) or error_code(error) in _UNAVAILABLE


@contextmanager
def _writing(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def _insert(
    db: sqlite3.Connection, kind: Kind[Any], rows: list[tuple[str, Row]], at_once: int = queries.ROWS_AT_ONCE
) -> None:
    """Insert rows, each given with its path. One with a number too large for SQLite counts as damaged."""
    for start in range(0, len(rows), at_once):
        some = rows[start : start + at_once]
        try:
            queries.insert_records(db, kind, [row for _, row in some])
        except OverflowError as problem:
            if len(some) > 1:
                _insert(db, kind, some, at_once=1)
            else:
                queries.insert_damaged(db, some[0][0], str(problem))


class Index:
    """The index that all processes share, or a private one in memory while that is out of reach."""

    def __init__(self, repo: StateRepo, ref: StateRef, kinds: Sequence[Kind[Any]]) -> None:
        self._repo, self._ref = repo, ref
        self._by_folder = {kind.model.folder: kind for kind in kinds}
        self.kinds, self.folders = kinds, list(self._by_folder)
        self._schema = queries.schema(kinds)
        # A file for each schema, so that two versions running side by side do not rebuild in turn.
        version = repr((FORMAT_VERSION, self._schema, [kind.revision for kind in kinds]))
        self.file = repo.local_dir / f"index-{zlib.crc32(version.encode()):08x}.sqlite"
        self._shared = SharedFile(self.file, self._create, repo.fsync)
        self._private: sqlite3.Connection | None = None
        # The records of this process's latest write, by blob id. The next update need not read them back.
        self.just_written: dict[str, Record] = {}

    def begin(self, with_history: bool = False) -> tuple[sqlite3.Connection, CommitId | None]:
        """Start a read transaction on a commit that was the tip at some moment during this call."""
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while True:
            try:
                if not (shared := self._shared.connection()):
                    break
                begun = self._begin(shared, with_history)
                self._drop_private()
                return begun
            except (sqlite3.Error, OSError) as error:
                if not _unavailable(error):
                    raise
                is_held = error_code(error) == sqlite3.SQLITE_BUSY
                if not (is_held and self._is_worth_waiting(with_history) and time.monotonic() < deadline):
                    break
            cancellation.check()
            time.sleep(_PAUSE_SECONDS)
        return self._begin(self._private_connection(), with_history)

    def _heartbeat(self, with_history: bool) -> Path:
        return Path(f"{self.file}-{'history-' * with_history}heartbeat")

    def _is_worth_waiting(self, with_history: bool) -> bool:
        """Whether a running process is doing the very work that we would repeat on a private copy."""
        return self._private is None and any(
            is_beating(self._heartbeat(each)) for each in {False, with_history}
        )

    def _begin(
        self, db: sqlite3.Connection, with_history: bool
    ) -> tuple[sqlite3.Connection, CommitId | None]:
        tip = self._ref.read()
        try:
            db.execute("BEGIN")
            label, logged = queries.labels(db)
            if label != tip or (with_history and logged != tip):
                db.rollback()
                self._catch_up(db, with_history)
                db.execute("BEGIN")
                label = queries.labels(db)[0]
        except BaseException:
            db.rollback()
            raise
        return db, label

    def _catch_up(self, db: sqlite3.Connection, with_history: bool) -> None:
        with ExitStack() as until_committed, _writing(db):
            if db is self._shared.db:
                until_committed.enter_context(beating(self._heartbeat(with_history)))
            # Reading the ref under the write lock keeps a slow process from moving the label back.
            tip = self._ref.read()
            label, logged = queries.labels(db)
            if label != tip:
                self._apply(db, label, tip)
            # The history is updated now if it is only one commit behind, and otherwise when a query needs it.
            behind = [logged] if logged else []
            if logged != tip and (
                with_history or not tip or self._repo.objects.read_commit(tip).parents == behind
            ):
                history.catch_up(db, self._repo, logged, tip)

    def _apply(
        self,
        db: sqlite3.Connection,
        label: CommitId | None,
        tip: CommitId | None,
        rowid_of: RowidOf = _any_rowid,
    ) -> None:
        repo = self._repo
        tree = repo.objects.tree_of(tip)
        if tree:
            check_format(repo.objects.read_file(tree, FORMAT_FILE))
        waiting = deque(repo.objects.diff(repo.objects.tree_of(label), tree))
        in_hand, self.just_written = self.just_written, {}
        read = partial(read_batch, repo.objects, self._by_folder, waiting, in_hand, rowid_of)
        with (
            in_bulk(db, "Indexing", len(waiting)) as step,
            closing(one_ahead(read, lambda: bool(waiting))) as batches,
        ):
            for batch in batches:
                self._store(db, batch)
                queries.label_records(db, tip)
                for _ in range(batch.changes):
                    step()

    def _store(self, db: sqlite3.Connection, batch: Batch) -> None:
        for folder, key, path in batch.removed:
            queries.delete_record(db, folder, key, path)
        for path, reason in batch.damaged.items():
            queries.insert_damaged(db, path, reason)
        for folder, rows in batch.rows.items():
            _insert(db, self._by_folder[folder], list(rows.items()))
        for table, values in batch.distinct.items():
            queries.insert_distinct(db, table, values)

    def _create(self, db: sqlite3.Connection) -> None:
        with _writing(db):
            for statement in self._schema:
                db.execute(statement)

    def _private_connection(self) -> sqlite3.Connection:
        if self._private is None:
            private = connect(":memory:")
            if not self._copy_shared(private):
                self._create(private)
            self._private = private
        return self._private

    def _copy_shared(self, private: sqlite3.Connection) -> bool:
        if (shared := self._shared.db) is None:
            return False
        try:
            shared.execute("PRAGMA busy_timeout = 0")  # we have waited once; from now on only look
            shared.execute("BEGIN")
            queries.labels(shared)  # with the read lock held, the backup has nothing to wait for
            shared.backup(private)
        except sqlite3.Error:
            return False
        finally:
            shared.rollback()
        return True

    def _drop_private(self) -> None:
        if self._private:
            self._private.close()
            self._private = None
            if self._shared.db:
                self._shared.db.execute(f"PRAGMA busy_timeout = {BUSY_MS}")

    def discard(self) -> None:
        """Forget everything, so that the next `begin` rebuilds from git."""
        self._drop_private()
        self._shared.discard()

    def salvage(self) -> tuple[CommitId | None, dict[str, str]]:
        """The index's commit, and each record's blob id by path, for a repair.

        The index is not updated first, since the git objects may be damaged.
        """
        with suppress(sqlite3.Error, OSError):
            if db := self._shared.connection():
                db.execute("BEGIN")
                with db:
                    return queries.labels(db)[0], {
                        path_of(folder, key): blob
                        for folder in self._by_folder
                        for key, blob in queries.blobs(db, folder).items()
                    }
        return None, {}

    def empty(self) -> sqlite3.Connection:
        """A new index in memory, with no records."""
        db = connect(":memory:")
        self._create(db)
        return db

    def fill(self, db: sqlite3.Connection, commit: CommitId | None, rowid_of: RowidOf = _any_rowid) -> None:
        """Index a commit's records in an empty index. No cache is used, since the disk may be in doubt."""
        self.just_written = {}
        self._repo.records.clear()
        self._repo.objects.clear_cache()
        with _writing(db):
            self._apply(db, None, commit, rowid_of)

    def begin_afresh(self, with_history: bool = False) -> tuple[sqlite3.Connection, CommitId | None]:
        """Like `begin`, on a new private index that is not copied from the shared one."""
        self._drop_private()
        self._private = self.empty()
        return self._begin(self._private, with_history)

    def close(self) -> None:
        self._drop_private()
        self._shared.close()
