"""A file whose time tells a process that holds a lock for long from one that has been suspended."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gitobo.locks import touch

_BEAT_SECONDS, _SILENT_SECONDS = 0.1, 1.0


@contextmanager
def beating(file: Path) -> Iterator[None]:
    """Touch the file regularly while the block runs. A short block does not touch it at all."""
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(_BEAT_SECONDS):
            with suppress(OSError):
                touch(file)

    with suppress(RuntimeError):  # the interpreter is ending, and starts no more threads
        threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def is_beating(file: Path) -> bool:
    with suppress(OSError):
        return abs(time.time() - file.stat().st_mtime) < _SILENT_SECONDS
    return False
