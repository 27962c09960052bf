"""What differs between systems: the version of SQLite, and how a write reaches the disk."""

import errno
import os
import sqlite3
from contextlib import closing
from itertools import groupby

import pytest
from store_support import note_keys
from store_worker import open_store, write

from gitobo import disk


def test_a_sqlite_that_is_too_old_is_refused_by_name(repo, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.31.1")
    refused = repo.oboe("add", "A finding")
    assert (refused.code, repo.tip) == (1, None)
    assert "needs SQLite 3.34 or later, and this Python has 3.31.1" in refused.err


@pytest.fixture
def as_on_macos(repo, monkeypatch):
    """Takes the function that stands in for `fcntl(descriptor, F_FULLFSYNC)`."""
    fcntl = pytest.importorskip("fcntl")
    repo.git("config", "oboe.fsync", "true")

    def install(flush):
        monkeypatch.setattr(disk, "_F_FULLFSYNC", 51)
        monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, request: flush(request))

    return install


def test_on_macos_the_drives_cache_is_flushed_after_contents_names_and_the_ref(
    repo, as_on_macos, monkeypatch
):
    steps = []

    def noting(step, real):
        return lambda *arguments: (real(*arguments), steps.append(step))[0]

    with closing(open_store(repo.path)) as store:
        write(store)
        as_on_macos(steps.append)
        monkeypatch.setattr(os, "fsync", noting("fsync", os.fsync))
        monkeypatch.setattr(os, "replace", noting("name", os.replace))
        monkeypatch.setattr(store.ref, "_swap", noting("move", store.ref._swap))
        write(store)
    assert [step for step, _ in groupby(steps)] == ["fsync", 51, "name", "fsync", 51, "move", 51]
    assert steps.count(51) == 3


def test_a_file_system_that_cannot_flush_the_drive_still_takes_writes(repo, as_on_macos):
    def unsupported(request):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    as_on_macos(unsupported)
    with closing(open_store(repo.path)) as store:
        assert write(store) in note_keys(repo)
