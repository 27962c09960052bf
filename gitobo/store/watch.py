"""`Watch`, which polls the state ref's files to detect a change. It is cheap, and needs no store."""

import os
from pathlib import Path

from gitobo.store.ref import REF

POLL_SECONDS = 0.05


class Watch:
    def __init__(self, common_dir: Path) -> None:
        self.common_dir = common_dir
        self._small_files = [os.fspath(common_dir / name) for name in (REF, "reftable/tables.list")]
        self._packed = os.fspath(common_dir / "packed-refs")
        self._seen = self._look()

    def _look(self) -> object:
        # Contents, because two quick moves can leave a file with the same inode and time.
        for path in self._small_files:
            try:
                with open(path, "rb", buffering=0) as file:
                    return file.read()
            except OSError:
                continue
        try:
            status = os.stat(self._packed)
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def moved(self) -> bool:
        """Whether anything happened since the last call. Ask before reading, so as to miss nothing."""
        before, self._seen = self._seen, self._look()
        return before != self._seen
