"""Finds the git repository behind a workspace of Jujutsu (jj), which has a `.jj` folder and no `.git`."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Workspace(NamedTuple):
    """`is_added` is true of one made by `jj workspace add`, which shares another's repository."""

    root: Path
    git_dir: Path
    is_added: bool


def _follow(file: Path) -> Path:
    """Where a file points that holds a path, absolute or from its own folder."""
    return (file.parent / os.fsdecode(file.read_bytes())).resolve()


def _workspace_at(root: Path) -> Workspace | None:
    repo = root / ".jj" / "repo"
    with suppress(OSError, ValueError):
        is_added = repo.is_file()
        git_dir = _follow((_follow(repo) if is_added else repo) / "store" / "git_target")
        # Git judges who owns the repository. Nobody else may give it a work tree, and so a policy.
        if git_dir.stat().st_uid == repo.stat().st_uid:
            return Workspace(root, git_dir, is_added)
    return None


def find_workspace(folder: Path, inside: Path | None) -> Workspace | None:
    """The nearest workspace that holds a folder, below the work tree `inside` if git has found one."""
    ceilings = os.environ.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
    stops = {Path(each).resolve() for each in ceilings if os.path.isabs(each)} - {folder}
    for root in (folder, *folder.parents):
        if root == inside or root in stops:
            break
        if workspace := _workspace_at(root):
            return workspace
    return None
