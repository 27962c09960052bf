"""Remembers, as hashes, which records each agent's conversation has been shown, so that none is repeated."""

import os
import time
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from pathlib import Path

from gitobo import permissions
from gitobo.locks import lock
from gitobo.store import derive_key

_KEPT_SECONDS = 14 * 24 * 3600
# A client that names no chat counts as being in one until it has been silent for this long.
_UNNAMED_SECONDS = 1800


def _file(local_dir: Path, chat: object, agent: object = None) -> Path:
    return local_dir / "told" / derive_key(ascii(chat), ascii(agent))


def _remove_if_older(file: Path, seconds: float) -> None:
    with suppress(OSError):
        if time.time() - file.stat().st_mtime > seconds:
            file.unlink()


def untold(local_dir: Path, chat: object, agent: object, facts: Iterable[str]) -> set[str]:
    """Those of the facts that are new to the chat, which from now on they are not. Raises OSError."""
    file = _file(local_dir, chat, agent)
    if chat is None:
        _remove_if_older(file, _UNNAMED_SECONDS)
    if not file.exists():
        with permissions.creating(file.parent):
            file.parent.mkdir(parents=True, exist_ok=True)
        for other in file.parent.iterdir():
            _remove_if_older(other, _KEPT_SECONDS)
    # An agent reads several files at once, and a client may run both the project's hook and the user's.
    with lock(file.with_name("lock"), wait=True) or nullcontext(), permissions.creating(file):
        with file.open("a+", encoding="ascii", errors="replace") as stream:
            stream.seek(0)
            new = set(facts).difference(stream.read().split())
            stream.writelines(f"{fact}\n" for fact in new)
        os.utime(file)
    return new


def forget(local_dir: Path, chat: object) -> None:
    """For a chat that has been compacted, and so may have lost what it was told."""
    with suppress(OSError):
        _file(local_dir, chat).unlink()
