"""Chooses which of a worktree's items and tickets the trailers of the next commit should name.

Like `due_note`, this runs before each commit, and so imports neither pygit2 nor pydantic.
"""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gitobo.git.command import GitFailed
from gitobo.git.discovery import RepoLocation
from gitobo.ids import CommitId
from gitobo.links import fixups, linked_commits, trailers
from gitobo.links.due_note import DueNote, DueWork

# The clock that a kernel stamps files with can lag by this many seconds.
_FILE_CLOCK_LAG = 0.01


class _Target(NamedTuple):
    """The commit that the new one amends, or will be folded into."""

    id: CommitId
    committed_at: int
    message: str


def _changed_at(path: Path) -> float:
    """When a file last changed, or for a deleted file when its folder did."""
    for each in (path, *path.parents):
        with suppress(OSError):
            return each.lstat().st_mtime + _FILE_CLOCK_LAG
    return float("inf")


class NextCommit:
    """The commit that is being made. `choose` picks the work that it is for."""

    def __init__(self, location: RepoLocation, note: DueNote, message: str, *, is_amend: bool) -> None:
        self._location, self._note, self._message, self._is_amend = location, note, message, is_amend
        self._git = location.git_in_work_tree()

    def choose(self, due: list[DueWork]) -> list[DueWork]:
        target = self._target() if due else None
        if target and (named := self._work_of(target, due)) is not None:
            return named
        finished = [work for work in due if work.finished_at and self._is_for_finished(work)]
        if not target:
            self._note.forget(work for work in due if work.finished_at and work not in finished)
        held = [work for work in due if work.started_at is not None and self._continues(work)]
        if held and (moment := self._done_by(finished, target)):
            held = [work for work in held if (work.started_at or 0) < moment]
        return [work for work in due if work in finished or work in held]

    def _target(self) -> _Target | None:
        revision = "HEAD" if self._is_amend else fixups.find_target(self._git, self._message, "HEAD")
        if revision is None:
            return None
        shown = self._git.run("log", "-1", "--no-show-signature", "--format=%H %ct %B", revision, "--")
        commit, committed_at, message = shown.split(" ", 2)
        return _Target(CommitId(commit), int(committed_at), message)

    def _work_of(self, target: _Target, due: list[DueWork]) -> list[DueWork] | None:
        """The work of the commit that is amended or fixed up, or None if it has none.

        No other work is added.
        """
        named = {trailer.key for trailer in trailers.parse(target.message)}
        if not named and not linked_commits.has(self._location.local_dir, target.id):
            return None
        return [work for work in due if work.key in named or target.id in work.commits.values()]

    def _is_for_finished(self, work: DueWork) -> bool:
        """Whether the commit is for this finished work.

        If the work has a commit already, it gets another only for changes that it left uncommitted.
        """
        return not work.commits or any(at <= (work.finished_at or 0) for at in self._change_times)

    def _continues(self, work: DueWork) -> bool:
        """Whether the commit continues this held work.

        If the work has a commit already, the new one must be on the same branch or on top of it.
        """
        return (
            not work.commits
            or self._note.branch in work.commits
            or any(map(self._is_below, work.commits.values()))
        )

    def _is_below(self, commit: str) -> bool:
        try:
            self._git.run("merge-base", "--is-ancestor", "--end-of-options", commit, "HEAD")
        except GitFailed:
            return False
        return True

    def _done_by(self, finished: list[DueWork], target: _Target | None) -> float | None:
        """A time by which all of this commit is known to have been written.

        Work started later is left out.
        """
        if not finished and not target:
            return None
        if not self._change_times:
            return target.committed_at + 1 if target else None  # a commit's time is rounded down
        ends = (work.finished_at or 0 for work in finished)
        return min((end for end in ends if end >= max(self._change_times)), default=None)

    @cached_property
    def _change_times(self) -> list[float]:
        """When each staged file was last changed. With -a or with paths, git stages them in another index."""
        git, index = self._git, os.environ.get("GIT_INDEX_FILE")
        git = git.with_variables(GIT_INDEX_FILE=os.path.abspath(index)) if index else git
        names = git.run("diff", "--cached", "--name-only", "--no-renames", "--no-relative", "-z").split("\0")
        return [_changed_at(self._location.root / name) for name in names if name]
