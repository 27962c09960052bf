"""Caches one model's embedding vectors in a file, by the fingerprint of each memory's text.

They are not in the index, because they take minutes to make and the index is often rebuilt. If the file
is busy, damaged or read-only, they are kept in this process's memory instead.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from gitobo import permissions
from gitobo.board.search import queries
from gitobo.store.index_file import error_code

_BUSY_SECONDS = 2.0
_DAMAGED = {sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT}


class VectorCache:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._held: dict[str, bytes] = {}

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """Open the file for one transaction only, so that anyone may delete it between calls."""
        try:
            with (
                permissions.creating(self._file),
                closing(sqlite3.connect(self._file, timeout=_BUSY_SECONDS)) as db,
                db,
            ):
                yield db
        except sqlite3.Error as error:
            if error_code(error) in _DAMAGED:
                self._file.unlink(missing_ok=True)
            raise

    def read(self, fingerprints: Iterable[str]) -> Mapping[str, bytes]:
        """Every vector that is known, which includes those added later."""
        if wanted := [each for each in fingerprints if each not in self._held]:
            with suppress(sqlite3.Error, OSError), self._opened() as db:
                for fingerprint, vector, checksum in queries.stored_vectors(db, wanted):
                    if vector and zlib.crc32(vector) == checksum:
                        self._held[fingerprint] = vector
        return self._held

    def add(self, vectors: Mapping[str, bytes]) -> None:
        if vectors:
            self._held.update(vectors)
            rows = ((fingerprint, vector, zlib.crc32(vector)) for fingerprint, vector in vectors.items())
            with suppress(sqlite3.Error, OSError), self._opened() as db:
                queries.store_vectors(db, rows)
