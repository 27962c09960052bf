"""The other worktrees of this clone."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gitobo.git.command import Git, GitFailed
from gitobo.git.repo import Repo


class Worktree:
    """A worktree, by the name that git gave it, which the main one lacks. If it is gone, it has no files."""

    def __init__(self, repo: Repo, name: str) -> None:
        common, self._git = repo.common_dir, None
        with suppress(OSError, ValueError):
            if not name and common.name == ".git":
                self._git = Git(common.parent)
            elif name in os.listdir(common / "worktrees"):  # the name comes from a record
                own = common / "worktrees" / name
                self._git = Git((own / Path(os.fsdecode((own / "gitdir").read_bytes().strip()))).parent)
        if self._git and not (self._git.folder / ".git").exists():
            self._git = None

    def uncommitted(self, paths: Sequence[str] = ()) -> list[str]:
        """The files with uncommitted changes, among these files and folders if any are given."""
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
        with suppress(GitFailed):
            if self._git:
                status = ("--no-optional-locks", "--literal-pathspecs", "status", *options, "--", *paths)
                listed = self._git.output(*status).decode(errors="replace")
                return [entry[3:] for entry in listed.split("\0") if entry]
        return []
