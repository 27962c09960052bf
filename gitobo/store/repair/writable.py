"""`doctor`'s check that this user can write the files and folders that a change to the state needs."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from gitobo.git.repo import Repo
from gitobo.store import tracking
from gitobo.store.ref import REF
from gitobo.store.repair.result import CheckResult
from gitobo.text import counted


def _nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.exists(each))


def _needed(repo: Repo) -> Iterator[Path]:
    """Git replaces objects and refs, so for those the folder counts. It appends to a reflog."""
    common, objects = repo.common_dir, repo.objects_dir
    yield from (objects, objects / "pack", *objects.glob("[0-9a-f][0-9a-f]"))
    if repo.uses_reftable:
        yield common / "reftable"
    else:
        yield from ((common / REF).parent, common / "logs" / REF, *(common / tracking.PREFIX).glob("*"))
    yield repo.local_dir
    for folder, subfolders, files in os.walk(repo.local_dir):
        # Set-up's backups are private to whoever made them, and damaged objects are read-only.
        subfolders[:] = [name for name in subfolders if name not in ("backups", "damaged")]
        yield from (Path(folder, name) for name in (*subfolders, *files))


def examine(repo: Repo) -> Iterator[CheckResult]:
    """A result only if something cannot be written."""
    if not os.access(repo.common_dir, os.W_OK):  # as on a read-only mount, which is no damage
        yield CheckResult("access", "skipped", "The repository is read-only to you, and so is the state.")
        return
    needed = set(map(_nearest_existing, _needed(repo)))
    if closed := sorted(path for path in needed if not os.access(path, os.W_OK) and os.path.exists(path)):
        folder = shlex.quote(str(repo.common_dir))
        yield CheckResult(
            "access",
            "problem",
            f"You may not write to {counted(len(closed), 'file or folder', 'files and folders')}, "
            "so changes to the state can fail.",
            f"If the repository is yours, run `sudo chown -R $USER {folder}` and `chmod -R u+w` on these. "
            "If a group shares it, set core.sharedRepository, and have their owner run `chmod g+w` on them.",
            details=[str(path) for path in closed],
        )
