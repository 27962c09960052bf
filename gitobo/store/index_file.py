"""Opening the index's SQLite file, which all processes share and anyone may delete or damage."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from gitobo import permissions, progress
from gitobo.errors import StorageError
from gitobo.limits import MB
from gitobo.locks import lock
from gitobo.store import queries
from gitobo.store.timed_acquire import TimedAcquire

BUSY_MS = 250
# That of RHEL 9 and Debian 11, and the first with the trigram tokenizer, which search uses.
_OLDEST_SQLITE = (3, 34)
_OPEN_SECONDS = 0.5
_MAP_BYTES = 32768  # SQLite maps its -shm file in pieces of this size
_UNUSED_SECONDS = 7 * 24 * 3600
_BULK_FROM = 500
_USUAL_CACHE_KB, _BULK_CACHE_KB = 2000, 128_000


def _require_usable_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        oldest = ".".join(map(str, _OLDEST_SQLITE))
        raise StorageError(
            f"gitobo needs SQLite {oldest} or later, and this Python has {sqlite3.sqlite_version}.",
            "Install gitobo with a Python that brings its own, as `uv tool install --managed-python` does.",
        )


def error_code(error: Exception) -> int:
    """SQLite's primary result code, or 0 for an error that has none."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def connect(target: Path | str) -> sqlite3.Connection:
    _require_usable_sqlite()
    db = sqlite3.connect(target, timeout=BUSY_MS / 1000, isolation_level=None, check_same_thread=False)
    db.execute("PRAGMA temp_store = MEMORY")  # a statement keeps a copy of each page that it changes
    return db


@contextmanager
def in_bulk(
    db: sqlite3.Connection, stage: str, total: int, cache_kb: int = _BULK_CACHE_KB
) -> Iterator[Callable[[], None]]:
    """Use a large page cache and show progress, if `total` is large.

    Yields the function to call after each step.
    """
    if total < _BULK_FROM:
        yield lambda: None
        return
    db.execute(f"PRAGMA cache_size = -{cache_kb}")
    try:
        with progress.stage(stage, total) as step:
            yield step
    finally:
        db.execute(f"PRAGMA cache_size = -{_USUAL_CACHE_KB}")


class SharedFile:
    """A connection to the shared index file, which is reopened when the file has been replaced."""

    def __init__(self, file: Path, create: Callable[[sqlite3.Connection], None], fsync: bool) -> None:
        self.file, self._create, self._fsync = file, create, fsync
        self._files = [file, Path(f"{file}-wal"), Path(f"{file}-shm")]
        self._opener = TimedAcquire[sqlite3.Connection]()
        self._opened: list[int | None] = []
        self._mapped = 0
        self.db: sqlite3.Connection | None = None

    def _identity(self) -> list[int | None]:
        inodes: list[int | None] = []
        for file in self._files:
            try:
                inodes.append(file.stat().st_ino)
            except FileNotFoundError:
                inodes.append(None)
        return inodes

    def connection(self) -> sqlite3.Connection | None:
        """The open connection, or None while a suspended process keeps the file from being opened."""
        if self.db and (self._identity() != self._opened or self._map_was_cut()):
            self.discard()
        if self.db is None:
            self.db = self._opener.run(self._open, _OPEN_SECONDS)
        return self.db

    def _map_was_cut(self) -> bool:
        """Whether the -shm file has been truncated.

        SQLite maps that file into memory, and touching a page beyond its end kills the process (SIGBUS).
        """
        try:
            status = self._files[2].stat()
        except FileNotFoundError:
            return False
        if status.st_ino != self._opened[2]:
            return False
        self._mapped = max(self._mapped, status.st_size, _MAP_BYTES)
        return status.st_size < self._mapped

    def close(self) -> None:
        if self.db:
            with suppress(OSError):
                if self._map_was_cut():  # closing reads the map too, perhaps further than we last saw it
                    os.truncate(self._files[2], self._mapped + 64 * _MAP_BYTES)
            self.db.close()
        self.db, self._mapped = None, 0

    def _open(self) -> sqlite3.Connection:
        with lock(self.file.with_name("index.lock"), wait=True) or nullcontext():
            if not self.file.exists() or not self.file.stat().st_size:
                self._unlink()  # a log left from another database must not be replayed into this one
                self._remove_unused()
            with permissions.creating(self.file):  # SQLite gives its other files the same permissions
                db = connect(self.file)
            try:
                db.execute(f"PRAGMA synchronous = {'NORMAL' if self._fsync else 'OFF'}")
                db.execute("PRAGMA journal_mode = WAL")
                # Without this, the log of a first index keeps its size for as long as a server runs.
                db.execute(f"PRAGMA journal_size_limit = {16 * MB}")
                if not queries.has_schema(db):
                    self._create(db)
            except sqlite3.Error:
                db.close()
                raise
            finally:
                self._opened = self._identity()
            return db

    def _unlink(self) -> None:
        for file in self._files:
            file.unlink(missing_ok=True)

    def _remove_unused(self) -> None:
        for file in self.file.parent.glob("index-*.sqlite*"):
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > _UNUSED_SECONDS:
                    file.unlink()

    def discard(self) -> None:
        """Delete the files that we opened, unless another process has already replaced them."""
        ours = self._identity()[0] == self._opened[0] if self._opened else False
        self.close()
        with suppress(OSError):
            if ours and (held := lock(self.file.with_name("index.lock"))):
                with held:
                    self._unlink()
