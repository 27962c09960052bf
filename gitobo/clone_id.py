"""The random id of a clone, which records carry to say where an agent joined or took up work.

A copy of a clone starts with the same `clone-id` file and must get a new id, while a clone that is moved
keeps its own. So `clone-id.stat` records that file's inode and change time, neither of which a copy has.
Either one is enough to recognise the original: `chmod` alters the time, and a container may see other inodes.
"""

import os
from contextlib import nullcontext, suppress
from pathlib import Path

from gitobo import permissions
from gitobo.git.discovery import RepoLocation
from gitobo.locks import lock


def _read(file: str) -> tuple[str, list[str]]:
    """The id, and the inode and change time of its file."""
    with open(file, "rb", buffering=0) as stream:
        status = os.fstat(stream.fileno())
        words = stream.read().decode(errors="replace").split()
    return "".join(words[:1]), [f"inode:{status.st_ino}", f"ctime:{status.st_ctime_ns // 1000}"]


def _recorded(file: str) -> list[str]:
    with suppress(FileNotFoundError), open(f"{file}.stat", "rb", buffering=0) as stream:
        return stream.read().decode(errors="replace").split()
    return []


def _replace(file: str, text: str) -> None:
    with permissions.creating(f"{file}.new"):
        Path(f"{file}.new").write_text(f"{text}\n", encoding="ascii", newline="\n")
    os.replace(f"{file}.new", file)


def clone_id(local_dir: Path) -> str:
    """Made on first use. Raises OSError where it must be made and cannot be."""
    file = f"{local_dir}/clone-id"
    with suppress(FileNotFoundError):
        known, facts = _read(file)
        recorded = _recorded(file)
        if known and not set(facts).isdisjoint(recorded):
            return known
        if known and not recorded and not os.access(local_dir, os.W_OK):
            return known
    with lock(local_dir / "clone-id.lock", wait=True) or nullcontext():
        known, facts = _read(file) if os.path.exists(file) else ("", [])
        recorded = _recorded(file)
        # An id with no record is from a version that kept none.
        if not known or (recorded and set(facts).isdisjoint(recorded)):
            _replace(file, os.urandom(6).hex())
            known, facts = _read(file)
        _replace(f"{file}.stat", " ".join(facts))
        return known


def place_of(location: RepoLocation) -> str:
    """The clone's id, and for a linked worktree also its name."""
    clone = clone_id(location.local_dir)
    return f"{clone}/{location.worktree_name}" if location.worktree_name else clone
