"""OS file locks, which the system releases when their holder dies, and waits that can be given up."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Generic, Protocol, TypeVar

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


class _Closable(Protocol):
    def close(self) -> None: ...


C = TypeVar("C", bound=_Closable)


class Errand(Generic[C]):
    """Fetch something that a stopped process could withhold for ever, and wait only so long.

    A blocking call cannot be interrupted, and polling is unfair, so a helper thread blocks instead.
    An abandoned helper closes what it finally gets. Until then no other is sent, which is why only
    the first call pays for a stopped process.
    """

    def __init__(self) -> None:
        self._latest: Future[C | None] | None = None

    def run(
        self, fetch: Callable[[], C | None], seconds: float, again: Callable[[], bool] = lambda: False
    ) -> C | None:
        """`again` is asked each time that the seconds are up, and may grant as many more."""
        if self._latest and not self._latest.done():
            return None
        future = self._latest = Future[C | None]()

        def work() -> None:
            try:
                future.set_result(fetch())
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        try:
            while not wait([future], seconds).done and again():
                pass
            return future.result(0)
        except (TimeoutError, KeyboardInterrupt) as reason:
            future.add_done_callback(self._discard)
            if isinstance(reason, KeyboardInterrupt):
                raise
            return None

    @staticmethod
    def _discard(future: Future[C | None]) -> None:
        if not future.exception() and (late := future.result()):
            late.close()
