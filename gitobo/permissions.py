"""Giving what we create under .git the permissions that `core.sharedRepository` asks for.

Git does this for its own files, but libgit2, SQLite and Python know only the umask, and changing that
would affect the whole process. So whoever creates a file there does it inside `creating`. Reading a
repository's config calls `configure`, so that code which has only a path need not know its repository.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple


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


_by_folder: dict[Path, Sharing | None] = {}


def configure(folder: Path, sharing: Sharing | None) -> None:
    """Say how all that lies in a folder is shared. Of nested folders, the innermost counts."""
    _by_folder[folder] = sharing


def _sharing_of(path: Path | str) -> Sharing | None:
    if not any(list(_by_folder.values())):  # the usual case; copied, since another thread may add to it
        return None
    return next((_by_folder[folder] for folder in Path(path).parents if folder in _by_folder), None)


@contextmanager
def creating(path: Path | str) -> Iterator[None]:
    """When the block ends, set the permissions of a file or folder, and of any new folders above it."""
    if (sharing := _sharing_of(path)) is None:
        yield
        return
    new_folders = list(takewhile(lambda folder: not os.path.exists(folder), Path(path).parents))
    try:
        yield
    finally:
        for each in (*reversed(new_folders), path):
            with suppress(OSError):  # it was not made after all, or another user made it first
                mode = os.stat(each).st_mode
                if (wanted := sharing.applied_to(mode)) != stat.S_IMODE(mode):
                    os.chmod(each, wanted)
