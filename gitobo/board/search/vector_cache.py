"""One model's vectors, by the fingerprint of the entry's text.

They have a file of their own because they take minutes to make, and the index is rebuilt on any doubt.
The file only saves work: when it is busy, damaged or read-only, this process's memory serves instead.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from gitobo import permissions

_BUSY_SECONDS = 2.0
_DAMAGED = {sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT}
_TABLE = "CREATE TABLE IF NOT EXISTS vectors (fingerprint PRIMARY KEY, vector, checksum)"


class VectorCache:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._held: dict[str, bytes] = {}

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """For one transaction only, so that anyone may delete the file between calls."""
        try:
            with (
                permissions.creating(self._file),
                closing(sqlite3.connect(self._file, timeout=_BUSY_SECONDS)) as db,
                db,
            ):
                yield db
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
                self._file.unlink(missing_ok=True)
            raise

    def read(self, fingerprints: Iterable[str]) -> Mapping[str, bytes]:
        """Every vector that is known, which includes those added later."""
        if wanted := [each for each in fingerprints if each not in self._held]:
            sql = """SELECT fingerprint, CAST(vector AS BLOB), checksum FROM vectors
                WHERE fingerprint IN (SELECT value FROM json_each(?))"""
            with suppress(sqlite3.Error, OSError), self._opened() as db:
                for fingerprint, vector, checksum in db.execute(sql, (json.dumps(wanted),)):
                    if vector and zlib.crc32(vector) == checksum:
                        self._held[fingerprint] = vector
        return self._held

    def add(self, vectors: Mapping[str, bytes]) -> None:
        if vectors:
            self._held.update(vectors)
            rows = ((fingerprint, vector, zlib.crc32(vector)) for fingerprint, vector in vectors.items())
            with suppress(sqlite3.Error, OSError), self._opened() as db:
                db.execute(_TABLE)
                db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
