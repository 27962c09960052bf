"""What is checked out: the branch, the commit and the files. Nothing here writes, not even git's index."""

import re
from functools import cached_property

from gitobo.git.command import GitFailed
from gitobo.git.objects import Damaged
from gitobo.git.repo import Repo
from gitobo.ids import CommitId


class Checkout:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    @cached_property
    def _head(self) -> tuple[str | None, CommitId | None]:
        return self._repo.head()

    @property
    def branch(self) -> str | None:
        return self._head[0]

    @property
    def commit(self) -> CommitId | None:
        return self._head[1]

    def contains(self, commit: CommitId) -> bool:
        """Whether HEAD is this commit or descends from it.

        Git does the walk, because libgit2 never returns from a loose object that was cut off.
        """
        if self.commit is None or not re.fullmatch("[0-9a-f]{40}", commit):
            return False
        if commit == self.commit:
            return True
        try:
            self._repo.objects.read_commit(commit)  # a partial clone would ask its remote for a missing one
            self._repo.run("merge-base", "--is-ancestor", commit, self.commit)
        except (Damaged, GitFailed, OSError):
            return False
        return True

    def _list(self, *arguments: str) -> list[str]:
        """What git lists with -z in the work tree. A bare or empty repository lists nothing."""
        if self._repo.location.work_tree is None:
            return []
        try:
            output = self._repo.git_in_work_tree.run("--no-optional-locks", *arguments, "-z")
        except GitFailed:
            return []
        return [entry.encode(errors="replace").decode() for entry in output.split("\0") if entry]

    def uncommitted(self, *, every_file: bool = False) -> list[str]:
        """An untracked folder is one entry, unless `every_file` is asked for."""
        options = ("--untracked-files=all", "--ignore-submodules=all") if every_file else ()
        return [entry[3:] for entry in self._list("status", "--porcelain", "--no-renames", *options)]

    def files(self) -> list[str]:
        """Tracked and untracked files, without any that match an ignore rule."""
        ignored = set(self._list("ls-files", "--cached", "--ignored", "--exclude-standard"))
        return sorted(set(self._list("ls-files", "--cached", "--others", "--exclude-standard")) - ignored)

    def subjects(self, most: int) -> list[str]:
        return self._list("log", f"--max-count={most}", "--format=%s", "--no-show-signature")
