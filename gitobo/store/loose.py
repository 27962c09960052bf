"""Writes a commit's loose objects durably, with two rounds of fsync where libgit2 makes twelve.

libgit2 syncs each object and then its folder, one after another, and each waits for the disk. The order
that matters is only this, so each round's syncs run at once and share that wait:

1. Every object is synced under a temporary name. No name can then outlive a power cut without its content.
2. The objects get their names, each after those that it refers to.
3. Their folders are synced. Only then does the caller move the ref.
"""

import os
import secrets
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from gitobo import disk, permissions, threads
from gitobo.git.objects import id_of, with_header
from gitobo.store.repo import StateRepo

T = TypeVar("T")
_AT_ONCE = 8
_OPEN_FILES = 64
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_FOLDER_TRIES = 8
_BLOCK_BYTES = 4096


def add(repo: StateRepo, kind: bytes, content: bytes) -> str:
    """Write an object and return its id. Inside `batch`, it is written when that block ends."""
    data = with_header(kind, content)
    oid = id_of(data)
    with batch(repo) as pending:
        pending[oid] = data
    return oid


@contextmanager
def batch(repo: StateRepo) -> Iterator[dict[str, bytes]]:
    """Collect the objects that are added in this block, and write them all when it ends."""
    if repo.unwritten is not None:
        yield repo.unwritten
        return
    pending = repo.unwritten = {}
    try:
        yield pending
    finally:
        repo.unwritten = None
    waiting = list(pending.items())
    for start in range(0, len(waiting), _OPEN_FILES):
        _write(repo, waiting[start : start + _OPEN_FILES])
    if repo.fsync and pending:
        # The objects folder too: another process may have made a subfolder and not synced it yet.
        folders = {f"{repo.objects_dir}/{oid[:2]}" for oid in pending}
        _at_once(_sync_folder, [str(repo.objects_dir), *folders])
        disk.flush_drive(repo.objects_dir)


def _sync_folder(folder: str) -> None:
    with suppress(FileNotFoundError):  # gc has found all its objects in a pack, and removed it
        disk.fsync_folder(folder)


def _write(repo: StateRepo, objects: list[tuple[str, bytes]]) -> None:
    drafts: list[tuple[str, str]] = []
    descriptors: list[int] = []
    try:
        try:
            for oid, data in objects:
                folder = f"{repo.objects_dir}/{oid[:2]}"
                draft = f"{folder}/tmp_obj_{secrets.token_hex(6)}"  # git ignores this name, and gc clears it
                with permissions.creating(draft):
                    descriptors.append(_create(folder, draft))
                drafts.append((draft, f"{folder}/{oid[2:]}"))
                # Compressing would save no block of a small object, and a tree's ids do not shrink.
                rest = zlib.compress(data, int(len(data) > _BLOCK_BYTES and data.startswith(b"blob")))
                while rest:
                    rest = rest[os.write(descriptors[-1], rest) :]
            if repo.fsync:
                _at_once(os.fsync, descriptors)
                disk.flush_drive(repo.objects_dir)
        finally:
            for descriptor in descriptors:
                os.close(descriptor)
        while drafts:
            _rename(*drafts[0])
            del drafts[0]
    finally:
        for draft, _ in drafts:
            with suppress(OSError):
                os.unlink(draft)


def _create(folder: str, draft: str) -> int:
    # gc removes empty folders, sometimes between our making one and using it.
    for _ in range(_FOLDER_TRIES):
        with suppress(FileNotFoundError):
            return os.open(draft, _CREATE, 0o444)
        with suppress(FileExistsError):
            os.mkdir(folder)
    return os.open(draft, _CREATE, 0o444)


def _rename(draft: str, name: str) -> None:
    """Give an object's temporary file its final name.

    An existing copy is replaced. That repairs a damaged one, and makes `git gc` treat the object as new.
    """
    try:
        os.replace(draft, name)
    except PermissionError:  # Windows will not replace a read-only file
        Path(name).chmod(0o644)
        os.replace(draft, name)


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_AT_ONCE, "fsync")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_threads.cache_clear)


def _at_once(sync: Callable[[T], None], targets: Iterable[T]) -> None:
    """Run the fsync calls in parallel.

    All of them have ended before any failure is raised, so the caller may close the files.
    """
    started = []
    try:
        for target in targets:
            started.append(threads.start(_threads(), partial(sync, target)))
    finally:
        wait(started)
    for each in started:
        each.result()
