"""The SQLite file in which this clone keeps what it has worked out about anchors. It may be deleted."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from gitobo import permissions
from gitobo.code import queries
from gitobo.git.repo import Repo
from gitobo.store.index_file import error_code

T = TypeVar("T")

# Raise the number when the schema, a hash or the meaning of a search changes.
_NAME = "anchors-2.cache"
_BUSY_SECONDS = 2


def with_cache(repo: Repo, use: Callable[[sqlite3.Connection], T]) -> T:
    """Run a function in one transaction. If the file is out of reach, it runs again on an empty cache."""
    file = repo.local_dir / _NAME
    try:
        with permissions.creating(file):
            file.parent.mkdir(exist_ok=True)
            return _run(file, use)
    except OSError:
        pass
    except sqlite3.Error as error:
        if error_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            forget(repo)
    return _run(":memory:", use)


def forget(repo: Repo) -> None:
    with suppress(OSError):
        for file in repo.local_dir.glob("anchors-*.cache*"):
            file.unlink()


def _run(file: Path | str, use: Callable[[sqlite3.Connection], T]) -> T:
    with closing(sqlite3.connect(file, timeout=_BUSY_SECONDS, isolation_level=None)) as db, db:
        queries.begin(db)
        return use(db)
