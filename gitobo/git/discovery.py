"""Finding the repository that holds a folder, by asking git.

So `GIT_CEILING_DIRECTORIES`, `safe.directory`, `core.worktree` and the like mean what they do to git.
"""

import os
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from gitobo.cache import Expiry
from gitobo.errors import NotFound, StorageError
from gitobo.git import jj
from gitobo.git.command import Git, GitFailed

# `rev-parse` repeats an option that it does not know. This one parts answers that may hold a newline.
_NEXT = "--next-answer"
_QUESTIONS = (
    *("--is-bare-repository", _NEXT),
    *("--show-cdup", _NEXT),  # --show-toplevel would fail where there is no work tree
    *("--path-format=absolute", "--git-dir", _NEXT),
    "--git-common-dir",
)
_CACHE_SECONDS = 60
_MOST_CACHED = 64


class RepoLocation(NamedTuple):
    """Where a repository is. In a linked worktree, `common_dir` is the git directory of the main one."""

    git_dir: Path
    common_dir: Path
    work_tree: Path | None
    # An added jj workspace has no git directory of its own, so its folder's name tells it from the others.
    jj_workspace: str = ""

    @property
    def worktree_name(self) -> str:
        """Empty for the main work tree."""
        if self.jj_workspace:
            return f"jj-{self.jj_workspace}"
        return "" if self.git_dir == self.common_dir else self.git_dir.name

    @property
    def root(self) -> Path:
        """The top of the work tree, or without one the git directory."""
        return self.work_tree or self.git_dir

    @property
    def local_dir(self) -> Path:
        """The folder for gitobo's files that belong to this clone alone."""
        return self.common_dir / "oboe"

    @property
    def config_files(self) -> list[Path]:
        return [self.common_dir / "config", self.git_dir / "config.worktree"]

    def git(self) -> Git:
        """Git, run in the git directory so that no checked-out file, such as `.gitattributes`, affects it."""
        return Git(self.git_dir, {"GIT_DIR": os.fspath(self.git_dir)})

    def git_in_work_tree(self) -> Git:
        work_tree = {"GIT_WORK_TREE": os.fspath(self.work_tree)} if self.work_tree else {}
        return Git(self.root, {**self.git().variables, **work_tree})


def discover(folder: Path, *, named: bool = True) -> RepoLocation:
    """The repository that holds a folder.

    `GIT_DIR` and `GIT_WORK_TREE` apply unless the caller has `named` the folder, since a hook of another
    repository may have set them.
    """
    if not named and (variables := _inherited()):
        return _ask(folder, variables)
    if named and _is_inherited(folder):
        return locate(folder)
    try:
        found = _search(folder) if named else _ask(folder, {})
    except NotFound:
        if in_jj := _jj_location(folder, None):
            return in_jj
        raise
    return (found.work_tree and _jj_location(folder, found.work_tree)) or found


def _search(folder: Path) -> RepoLocation:
    # From inside .git, git would judge `safe.directory` and `safe.bareRepository` as for a bare repository.
    return _ask(folder.parent if folder.name == ".git" else folder, {})


def _jj_location(folder: Path, inside: Path | None) -> RepoLocation | None:
    if (workspace := jj.find_workspace(folder.resolve(), inside)) is None:
        return None
    name = workspace.root.name if workspace.is_added else ""
    return _search(workspace.git_dir)._replace(work_tree=workspace.root, jj_workspace=name)


def locate(git_dir: Path) -> RepoLocation:
    """The repository of a git directory that git has already found."""
    if _is_inherited(git_dir):
        return _ask(Path.cwd(), _inherited())
    return _ask(git_dir, {"GIT_DIR": os.fspath(git_dir)})


def _inherited() -> dict[str, str]:
    return {name: value for name in ("GIT_DIR", "GIT_WORK_TREE") if (value := os.environ.get(name))}


def _is_inherited(git_dir: Path) -> bool:
    with suppress(KeyError, OSError):
        return git_dir.samefile(os.environ["GIT_DIR"])
    return False


def _ask(folder: Path, variables: dict[str, str]) -> RepoLocation:
    # Given GIT_DIR alone, git would take the current folder for the top of the work tree, and we would look
    # for the policy there. An alias that changes to a subfolder does just that.
    git = Git(folder, {**variables, "GIT_IMPLICIT_WORK_TREE": "0"})
    try:
        answers = git.run("rev-parse", *_QUESTIONS).split(f"{_NEXT}\n")
    except (GitFailed, OSError) as error:
        if "not a git repository (or any" in str(error):
            raise NotFound(
                f"{folder} is not in a git repository.",
                "Run `git init` there, or name a repository with --repo.",
                "Pass a repository as base_dir, run `git init` there, or start the server with --repo.",
            ) from error
        raise StorageError(
            f"Cannot open the repository at {folder}: {error}.", "Mend that, until `git status` works there."
        ) from error
    is_bare, way_up, own, common = (answer.removesuffix("\n") for answer in answers)
    git_dir, common_dir = Path(own), Path(common)
    if answers[1]:  # at the top of a work tree this is an empty line, and without one it is no line
        return RepoLocation(git_dir, common_dir, (folder / way_up).resolve())
    if is_bare == "true" and git_dir == common_dir:
        return RepoLocation(git_dir, common_dir, None)
    return RepoLocation(git_dir, common_dir, _usual_work_tree(git_dir, folder.resolve()))


def _usual_work_tree(git_dir: Path, folder: Path) -> Path | None:
    """For a repository that is not bare, when git names none: in its git directory, or given only GIT_DIR."""
    with suppress(OSError):  # a linked worktree's git directory points back at it
        return (git_dir / os.fsdecode((git_dir / "gitdir").read_bytes().strip())).resolve().parent
    if git_dir.name == ".git":
        return git_dir.parent
    return None if folder.is_relative_to(git_dir) else folder


class DiscoveryCache:
    """`discover` for a process that makes many calls. Git is asked again when a `.git` comes or goes."""

    def __init__(self) -> None:
        self._found: dict[tuple[Path, bool], tuple[RepoLocation, Expiry]] = {}

    def discover(self, folder: Path, *, named: bool) -> RepoLocation:
        cached = self._found.get((folder, named))
        if cached and not cached[1].has_passed():
            return cached[0]
        location, real = discover(folder, named=named), folder.resolve()
        searched = takewhile(lambda each: each.is_relative_to(location.root), real.parents)
        watched = [folder, *(each / ".git" for each in (real, *searched)), *location.config_files]
        if len(self._found) >= _MOST_CACHED:
            self._found.clear()
        self._found[folder, named] = location, Expiry(watched, _CACHE_SECONDS)
        return location
