"""Makes written data survive a power cut.

On macOS, `fsync` only hands the data to the drive, which may keep it in its cache and write it in any order.
`F_FULLFSYNC` empties that cache. It is slow, but one call covers all that was synced to the drive before it.
"""

import errno
import os
import sys
from collections.abc import Callable
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_F_FULLFSYNC: int | None = None if sys.platform == "win32" else getattr(fcntl, "F_FULLFSYNC", None)
# Network file systems refuse it, and there `fsync` is the best that can be had.
_UNSUPPORTED = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY)


def _flush_drive(descriptor: int) -> None:
    if sys.platform != "win32" and _F_FULLFSYNC:
        try:
            fcntl.fcntl(descriptor, _F_FULLFSYNC)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise


def _on_folder(folder: Path | str, action: Callable[[int], None]) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        action(descriptor)
    finally:
        os.close(descriptor)


def sync_file(descriptor: int) -> None:
    """Put one file's content on the disk."""
    os.fsync(descriptor)
    _flush_drive(descriptor)


def fsync_folder(folder: Path | str) -> None:
    """Hand the names in a folder to the drive. Windows has no such call, and needs none."""
    if os.name == "posix":
        _on_folder(folder, os.fsync)


def flush_drive(folder: Path | str) -> None:
    """After a round of `fsync`, empty the cache of the drive that holds this folder. Only macOS needs it."""
    if _F_FULLFSYNC:
        _on_folder(folder, _flush_drive)
