"""OS file locks, which the system releases when their holder dies."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from gitobo import permissions

if sys.platform == "win32":
    import portalocker

    def _take(file: BinaryIO, shared: bool, wait: bool) -> None:
        flags = portalocker.LOCK_SH if shared else portalocker.LOCK_EX
        try:
            portalocker.lock(file, flags if wait else flags | portalocker.LOCK_NB)
        except portalocker.AlreadyLocked as error:
            raise BlockingIOError from error
        except portalocker.LockException as error:
            raise OSError(str(error)) from error

else:
    import fcntl  # as portalocker would, whose import every command would pay for

    def _take(file: BinaryIO, shared: bool, wait: bool) -> None:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))


def _open(path: Path | str) -> BinaryIO:
    """Its folder is made if need be: anyone may delete that at any moment."""
    with permissions.creating(path):
        with suppress(FileNotFoundError):
            return open(path, "ab", buffering=0)
        Path(path).parent.mkdir(exist_ok=True)
        return open(path, "ab", buffering=0)


def touch(path: Path | str) -> None:
    with _open(path):
        os.utime(path)


def lock(path: Path, *, shared: bool = False, wait: bool = False) -> BinaryIO | None:
    """The open file that holds the lock, or None if it is taken. Closing the file releases it."""
    file = _open(path)
    try:
        _take(file, shared, wait)
    except (BlockingIOError, PermissionError):  # a network file system may say EACCES for a lock that is held
        file.close()
        return None
    except OSError as error:
        file.close()
        raise OSError(f"cannot lock {path}: {error}") from error
    return file
