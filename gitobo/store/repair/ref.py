"""Repairing the state ref and its reflog, where git and libgit2 refuse to read or write them."""

import re
from contextlib import suppress

from gitobo import disk, permissions
from gitobo.git.objects import Damaged
from gitobo.git.repo import Repo
from gitobo.ids import CommitId
from gitobo.store.ref import REF, Locked, RaceLost, StateRef

_REFLOG_LINE = re.compile(rb"^\0*([0-9a-f]{40}) ([0-9a-f]{40}) ", re.MULTILINE)


def remove(repo: Repo, old: CommitId) -> None:
    repo.run("update-ref", "-d", REF, old)


def overwrite(ref: StateRef, new: CommitId | None) -> None:
    """Replace a ref that is unreadable, or with no `new` remove it. Raises RaceLost or Locked.

    Neither git nor libgit2 writes over a garbled ref file. Deleting it first would let a writer
    start an empty state in between, so this takes git's lock by hand.
    """
    with ref.marked(new), permissions.creating(ref.file):
        try:
            stream = ref.lock_file.open("x", encoding="ascii", newline="")
        except FileExistsError as error:
            raise Locked(ref.lock_file) from error
        try:
            with stream:
                stream.write(f"{new}\n" if new else "")
                stream.flush()
                disk.sync_file(stream.fileno())
            with suppress(Damaged):
                ref.read()
                raise RaceLost
            if new:
                ref.lock_file.replace(ref.file)
                return
            ref.file.unlink()
        except BaseException:
            ref.lock_file.unlink()
            raise
        ref.lock_file.unlink()


def reflog(ref: StateRef) -> list[tuple[CommitId, CommitId | None]]:
    """The reflog, oldest first: each commit with the one before it. Git's readers skip lost commits."""
    try:
        lines = _REFLOG_LINE.findall(ref.reflog.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [
        (CommitId(new.decode()), CommitId(old.decode()) if int(old, 16) else None)
        for old, new in lines
        if int(new, 16)
    ]


def drop_stale_entries(repo: Repo, ref: StateRef) -> None:
    """Take damaged commits out of this ref's reflog, and nothing else."""
    if ref.read() is None:
        if not repo.uses_reftable:
            ref.reflog.unlink(missing_ok=True)
    elif repo.uses_reftable or reflog(ref):
        keep = ("--expire=never", "--expire-unreachable=never")
        repo.run("reflog", "expire", "--stale-fix", *keep, REF)
