"""Which servers in this clone are still running. Each locks a file of its own that holds its process id."""

import os
import re
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from gitobo import permissions
from gitobo.locks import lock

# A younger file may be one that its server has made and not locked yet.
_STALE_SECONDS = 60

_held: dict[Path, BinaryIO] = {}
_turn = threading.Lock()


def register(local_dir: Path, server: str) -> None:
    """Record that this process is the server with this id, until it ends. Repeating this is harmless."""
    file = local_dir / "servers" / server
    with _turn, suppress(OSError):
        if file not in _held or not file.exists():
            with permissions.creating(local_dir):
                local_dir.mkdir(exist_ok=True)
            if held := lock(file, wait=True):
                held.write(f"{os.getpid()}\n".encode())
                _held[file] = held
            for other in file.parent.iterdir():
                if time.time() - other.stat().st_mtime > _STALE_SECONDS and not process_of(
                    local_dir, other.name
                ):
                    other.unlink()


def process_of(local_dir: Path, server: str) -> str | None:
    """Words for a server's process, such as "process 4711". None if it has ended or ran in another clone."""
    file = local_dir / "servers" / server
    with suppress(OSError):
        if re.fullmatch("[0-9a-f]+", server) and file.exists():
            if free := lock(file, shared=True):
                free.close()
                return None
            with suppress(OSError, IndexError):  # Windows lets nobody read a locked file
                return f"process {file.read_text('ascii', 'replace').split()[0]}"
            return "another process"
    return None
