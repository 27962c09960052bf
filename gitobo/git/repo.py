"""An open repository: its folders, config, objects and refs, and git to run in it."""

import os
from contextlib import suppress
from pathlib import Path

import pygit2

from gitobo.errors import StorageError
from gitobo.git import libgit2
from gitobo.git.command import GitFailed
from gitobo.git.config import Config
from gitobo.git.discovery import RepoLocation
from gitobo.git.objects import ObjectReader
from gitobo.ids import CommitId


class Repo:
    """An open repository.

    With `scratch`, new objects go to that folder, which must list the repository's own as an alternate.
    """

    def __init__(self, location: RepoLocation, scratch: Path | None = None) -> None:
        self.location = location
        self.git_dir, self.common_dir = location.git_dir, location.common_dir
        self.root, self.local_dir = location.root, location.local_dir
        self.git, self.git_in_work_tree = location.git(), location.git_in_work_tree()
        self._config = Config(location)
        if self.setting("extensions.objectFormat") not in (None, "sha1"):
            raise StorageError(
                f"{self.git_dir} is a SHA-256 repository, which gitobo does not support.",
                "Keep the state in a SHA-1 repository, and name that one with --repo.",
            )
        opened = libgit2.open_repository(location)
        # If so, libgit2 has only the objects, and the git command reads and writes the refs.
        self.uses_reftable = opened is None
        self.libgit2 = libgit2.open_objects(location) if opened is None else opened
        self.objects_dir = scratch or self.common_dir / "objects"
        self.objects = ObjectReader(self.libgit2, self.objects_dir)
        if scratch:
            self.libgit2.odb.add_disk_alternate(os.fspath(scratch))
            self.git, self.git_in_work_tree = (
                git.with_variables(GIT_OBJECT_DIRECTORY=os.fspath(scratch))
                for git in (self.git, self.git_in_work_tree)
            )

    def close(self) -> None:
        self.libgit2.free()
        self.objects.close()

    def run(self, *arguments: str, stdin: bytes = b"") -> str:
        """What a git command prints. Raises GitFailed."""
        return self.git.run(*arguments, stdin=stdin)

    def setting(self, name: str) -> str | None:
        return self._config.setting(name)

    def flag(self, name: str, default: bool) -> bool:
        return self._config.flag(name, default)

    def user(self) -> tuple[str, str]:
        return self._config.user()

    @property
    def is_partial(self) -> bool:
        return any((self.common_dir / "objects/pack").glob("*.promisor"))

    @property
    def team_roots(self) -> list[Path]:
        """Where to look for the team's files. All worktrees share one state, so the main one counts too."""
        return [self.root, *([self.common_dir.parent] if self.common_dir.name == ".git" else [])]

    def read_ref(self, name: str) -> CommitId | None:
        """The id that a ref points at, even if that object is lost. Raises GitError or GitFailed."""
        try:
            if self.uses_reftable:  # for-each-ref would leave out a ref whose commit is lost
                return CommitId(self.run("rev-parse", "--quiet", "--verify", name))
            return CommitId(str(self.libgit2.references[name].resolve().target))
        except KeyError:
            return None
        except GitFailed as error:
            if str(error):
                raise
            return None

    def head(self) -> tuple[str | None, CommitId | None]:
        """The branch and commit that are checked out. Either may be missing."""
        branch = commit = None
        with suppress(GitFailed, pygit2.GitError, KeyError):
            if self.uses_reftable:
                branch = os.fsencode(self.run("symbolic-ref", "-q", "HEAD"))
            elif isinstance(target := self.libgit2.references["HEAD"].raw_target, bytes):
                branch = target
        # libgit2's message about an unborn branch holds its name, which need not be UTF-8.
        with suppress(GitFailed, pygit2.GitError, UnicodeDecodeError):
            commit = self.read_ref("HEAD")
        return branch.decode(errors="replace").removeprefix("refs/heads/") if branch else None, commit
