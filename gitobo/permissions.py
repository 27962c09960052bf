"""Gives the files that gitobo creates under .git the right permissions and owner.

- The permissions are those that `core.sharedRepository` asks for. Git does this for its own files, but
  libgit2, SQLite and Python know only the umask, and changing that would affect the whole process.
- What root creates in another user's repository goes to that user. Even a read creates an index and lock
  files, and the owner could write nothing while those belonged to root.

So whoever creates a file there does it inside `creating`. Reading a repository's config calls `configure`,
so that code which has only a path need not know its repository.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

_ROOT = 0


class Sharing(NamedTuple):
    """Read and write bits, which are added to what the umask leaves, or which `replace` it."""

    bits: int
    replace: bool = False

    def applied_to(self, mode: int) -> int:
        """A read-only file stays so, and whoever may read a folder or a program may also enter or run it."""
        bits = self.bits if mode & stat.S_IWUSR else self.bits & 0o444
        if mode & stat.S_IXUSR:
            bits |= (bits & 0o444) >> 2
        new = stat.S_IMODE(mode & ~0o777 if self.replace else mode) | bits
        # With this bit, what is made in a folder gets the folder's group.
        return new | stat.S_ISGID if stat.S_ISDIR(mode) and new & 0o060 else new


class _Rules(NamedTuple):
    sharing: Sharing | None
    # The user and group that get what root creates.
    owner: tuple[int, int] | None

    def apply(self, path: Path | str) -> None:
        if self.owner and os.lstat(path).st_uid == _ROOT:
            os.chown(path, *self.owner, follow_symlinks=False)
        if self.sharing:
            mode = os.stat(path).st_mode
            if (wanted := self.sharing.applied_to(mode)) != stat.S_IMODE(mode):
                os.chmod(path, wanted)


_by_folder: dict[Path, _Rules | None] = {}


def _other_owner(folder: Path) -> tuple[int, int] | None:
    """The folder's user and group, if we are root and it is someone else's."""
    with suppress(OSError):
        if hasattr(os, "geteuid") and os.geteuid() == _ROOT and (status := folder.stat()).st_uid != _ROOT:
            return status.st_uid, status.st_gid
    return None


def configure(folder: Path, sharing: Sharing | None) -> None:
    """Say how all that lies in a folder is shared. Of nested folders, the innermost counts."""
    owner = _other_owner(folder)
    _by_folder[folder] = _Rules(sharing, owner) if sharing or owner else None


def _rules_for(path: Path | str) -> _Rules | None:
    if not any(list(_by_folder.values())):  # the usual case; copied, since another thread may add to it
        return None
    return next((_by_folder[folder] for folder in Path(path).parents if folder in _by_folder), None)


@contextmanager
def creating(path: Path | str) -> Iterator[None]:
    """When the block ends, set the permissions of a file or folder, and of any new folders above it."""
    if (rules := _rules_for(path)) is None:
        yield
        return
    new_folders = list(takewhile(lambda folder: not os.path.exists(folder), Path(path).parents))
    try:
        yield
    finally:
        for each in (*reversed(new_folders), path):
            with suppress(OSError):  # it was not made after all, or another user made it first
                rules.apply(each)
