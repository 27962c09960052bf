"""The user's repository: finding it, opening it, its settings, and running their own git in it."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO, Any

import pygit2

from gitobo.clone_id import clone_id
from gitobo.errors import InvalidInput, NotFound, StorageError
from gitobo.git.recent import Recent
from gitobo.limits import MB
from gitobo.text import one_line

# libgit2 ignores these, so with any of them set only git knows the configuration.
_CONFIG_VARIABLES = ("GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")


def discover(start: Path) -> Path:
    """The git directory of the repository, or linked worktree, that holds a folder."""
    try:
        found = pygit2.discover_repository(os.fspath(start))
    except (pygit2.GitError, OSError, ValueError) as error:
        raise StorageError(f"Cannot open the repository at {start}: {error}.", "Try `git status`.") from error
    if found is None:
        raise NotFound(
            f"{start} is not in a git repository.",
            "Run `git init` there, or name a repository with --repo.",
            "Pass a repository as base_dir, run `git init` there, or start the server with --repo.",
        )
    return as_path(found)


# Parsing a path, and then making its text and its hash again, is a tenth of a short call.
as_path = lru_cache(64)(Path)


def limit_memory() -> None:
    """For a process that lives long. By default libgit2 maps whole packs, and caches 256 MB of objects."""
    pygit2.settings.mwindow_size = 1 * MB
    pygit2.settings.mwindow_mapped_limit = 8 * MB
    pygit2.settings.cache_max_size(2 * MB)


def _gitpython(folder: Path) -> Any:
    try:
        import git  # slow, and most calls never come here
    except ImportError as error:
        raise StorageError("The git command was not found.", "Put git 2.39 or later on PATH.") from error
    return git.Git(folder)


class GitFailed(Exception):
    """The git command exited with an error; the argument is what it said."""


class Repo:
    """One git directory. `odb_only` is set where libgit2 can read the objects but not the refs.

    With `scratch`, new objects go to that folder, which must name the repository's own as an alternate.
    """

    def __init__(self, git_dir: Path, scratch: Path | None = None) -> None:
        self.git_dir = git_dir
        link = git_dir / "commondir"
        self.common_dir = (
            (git_dir / os.fsdecode(link.read_bytes().strip())).resolve() if link.exists() else git_dir
        )
        self.local_dir = self.common_dir / "oboe"
        self.objects_dir = self.common_dir / "objects"
        self._is_scratch = scratch is not None
        self.odb_only = False
        self.recent = Recent()
        self._settings: dict[str, str | None] = {}
        self._settings_from: object = None
        self._config_file = os.fspath(self.common_dir / "config")
        # The objects of the commit that is being made; see `loose`.
        self.unwritten: dict[str, bytes] | None = None
        # Every loose object, while a long history is being read; see `bulk`.
        self.listed_loose: set[str] | None = None
        self.git = self._open()
        if scratch:
            self.objects_dir = scratch
            self.git.odb.add_disk_alternate(os.fspath(scratch))
        # libgit2 reads this switch once for refs, on their first use, and at every write for objects.
        self.apply_fsync()

    def _open(self) -> pygit2.Repository:
        pygit2.settings.set_extensions(["partialclone"])
        try:
            return pygit2.Repository(os.fspath(self.git_dir), pygit2.enums.RepositoryOpenFlag.NO_SEARCH)
        except (pygit2.GitError, OSError, ValueError) as error:
            if "sha256" in str(error) or "objectformat" in str(error):
                raise self._not_sha1() from error
            if "refstorage" not in str(error):
                raise self._cannot_open(error) from error
        self.odb_only = True
        self._require_trust()
        if self.setting("extensions.objectFormat") not in (None, "sha1"):
            raise self._not_sha1()
        repository = pygit2.Repository()
        repository.set_odb(pygit2.Odb(os.fspath(self.objects_dir)))
        return repository

    def _require_trust(self) -> None:
        """libgit2 gave up before it checked the owner, and --git-dir would run a stranger's hooks unasked."""
        folder = self.git_dir.parent if self.git_dir.name == ".git" else self.git_dir
        try:
            self._execute(["git", "-C", os.fspath(folder), "rev-parse", "--git-dir"], b"")
        except GitFailed as error:
            raise self._cannot_open(error) from error

    def _cannot_open(self, error: Exception) -> StorageError:
        return StorageError(
            f"Cannot open the repository at {self.git_dir}: {error}.",
            "Run `git status` there: git names the cause, and `safe.directory` if that is it.",
        )

    def _not_sha1(self) -> StorageError:
        return StorageError(
            f"{self.git_dir} is a SHA-256 repository, which gitobo does not support.",
            "Keep the state in a SHA-1 repository, and name that one with --repo.",
        )

    def close(self) -> None:
        self.git.free()
        vars(self).pop("packs", None)

    @cached_property
    def packs(self) -> pygit2.OdbBackendPack:
        """Only the packs that there were at its first use."""
        return pygit2.OdbBackendPack(os.fspath(self.objects_dir))

    @cached_property
    def root(self) -> Path:
        """The top of the work tree, or the git directory of a bare repository."""
        if not self.odb_only:
            return Path(self.git.workdir or self.git_dir)
        if self.git_dir != self.common_dir:
            return (
                (self.git_dir / os.fsdecode((self.git_dir / "gitdir").read_bytes().strip())).resolve().parent
            )
        if elsewhere := self.setting("core.worktree"):
            return (self.git_dir / elsewhere).resolve()
        return self.git_dir if self.flag("core.bare", False) else self.git_dir.parent

    @property
    def is_partial(self) -> bool:
        return any((self.common_dir / "objects/pack").glob("*.promisor"))

    @property
    def team_roots(self) -> list[Path]:
        """Where to look for the team's files. All worktrees share one state, so the main one counts too."""
        return [self.root, *([self.common_dir.parent] if self.common_dir.name == ".git" else [])]

    def setting(self, name: str) -> str | None:
        """A change to the repository's own config shows at once, and one to any other within a second."""
        try:
            status = os.stat(self._config_file)
            version: object = status.st_ino, status.st_mtime_ns, status.st_size, int(time.monotonic())
        except OSError:
            version = object()
        if version != self._settings_from:
            self._settings, self._settings_from = {}, version
        if name not in self._settings:
            self._settings[name] = self._read_setting(name)
        return self._settings[name]

    def _read_setting(self, name: str) -> str | None:
        if self.odb_only or any(variable in os.environ for variable in _CONFIG_VARIABLES):
            return self._settings_from_git.get(name.lower())
        try:
            value = self._config[name]
        except KeyError:
            return None
        except UnicodeDecodeError as error:
            return error.object.decode(errors="replace")
        return "true" if value is None else value

    @cached_property
    def _config(self) -> pygit2.Config:
        return self.git.config

    @cached_property
    def _settings_from_git(self) -> dict[str, str]:
        entries = (entry.partition("\n") for entry in self.run("config", "--list", "-z").split("\0"))
        return {name.lower(): value if has_value else "true" for name, has_value, value in entries}

    def flag(self, name: str, default: bool) -> bool:
        value = self.setting(name)
        try:
            return default if value is None else pygit2.Config.parse_bool(value)
        except (pygit2.GitError, ValueError) as error:
            raise InvalidInput(
                f"The git setting {name} is '{value}', not true or false.", f"Run `git config {name} true`."
            ) from error

    def apply_fsync(self) -> None:
        self.fsync = self.flag("oboe.fsync", True)
        pygit2.settings.enable_fsync_gitdir(self.fsync)

    def sync_folder(self, folder: Path | str) -> None:
        """Git syncs a file before it names it, but not the folder that holds the name."""
        if self.fsync and os.name == "posix":
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def user(self) -> tuple[str, str]:
        """The git user's name and address, as a commit can hold them."""

        def part(variable: str, name: str, fallback: str) -> str:
            given = os.environ.get(variable) or self.setting(name) or ""
            text = os.fsencode(given).decode(errors="replace").replace("<", "").replace(">", "")
            return one_line(text).strip(" .,:;\"'\\") or fallback

        return part("GIT_AUTHOR_NAME", "user.name", "gitobo"), part(
            "GIT_AUTHOR_EMAIL", "user.email", "gitobo@localhost"
        )

    def head(self) -> tuple[str | None, str | None]:
        """The branch and commit that are checked out. Either may be missing."""
        branch = commit = None
        if self.odb_only:
            with suppress(GitFailed):
                branch = self.run("symbolic-ref", "-q", "HEAD")
            with suppress(GitFailed):
                commit = self.run("rev-parse", "-q", "--verify", "HEAD")
        else:
            # libgit2's message about an unborn branch holds its name, which need not be UTF-8.
            with suppress(pygit2.GitError, KeyError, UnicodeDecodeError):
                head = self.git.references["HEAD"]
                if isinstance(name := head.raw_target, bytes):
                    branch = os.fsdecode(name)
                commit = str(head.resolve().target)
        return branch and os.fsencode(branch).decode(errors="replace").removeprefix("refs/heads/"), commit

    def place(self) -> str:
        """The clone's id, and for a linked worktree its name."""
        clone = clone_id(self.local_dir)
        return clone if self.git_dir == self.common_dir else f"{clone}/{self.git_dir.name}"

    def _command(self, *arguments: str) -> list[str]:
        return ["git", f"--git-dir={self.git_dir}", *arguments]

    def _environment(self) -> dict[str, str]:
        """What overrides the variables that a hook of another repository hands down, and --git-dir leaves."""
        ours = {"GIT_COMMON_DIR": self.common_dir, "GIT_OBJECT_DIRECTORY": self.objects_dir}
        return {
            name: os.fspath(path) for name, path in ours.items() if name in os.environ or self._is_scratch
        }

    def run(self, *arguments: str, stdin: bytes = b"") -> str:
        """Run the user's git, which never sees our standard input. Raises GitFailed."""
        return self._execute(self._command(*arguments), stdin)

    def _execute(self, command: list[str], stdin: bytes) -> str:
        with tempfile.TemporaryFile() as given:
            given.write(stdin)
            given.seek(0)
            status, output, errors = _gitpython(self.git_dir).execute(
                command,
                istream=given,
                env=self._environment(),
                with_extended_output=True,
                with_exceptions=False,
            )
        if status:
            raise GitFailed(one_line(errors))
        return str(output)

    @contextmanager
    def started(
        self, *arguments: str, env: Mapping[str, str], apart: bool
    ) -> Iterator["subprocess.Popen[bytes]"]:
        """The user's git, running in the work tree, where a remote's relative path starts.

        `apart` gives it a session of its own: it has no terminal, and its children can be ended with it.
        """
        running = _gitpython(self.root).execute(
            self._command(*arguments),
            as_process=True,
            env={**self._environment(), **env},
            start_new_session=apart,
        )
        yield running.proc  # GitPython ends the process when `running` is dropped

    def piped(
        self,
        *arguments: str,
        stdin: IO[bytes] | int,
        env: Mapping[str, str],
        stderr: IO[bytes] | int = subprocess.DEVNULL,
    ) -> "subprocess.Popen[bytes]":
        """The user's git, for output that is read as it comes."""
        return subprocess.Popen(
            self._command(*arguments),
            cwd=self.git_dir,
            env={**os.environ, **self._environment(), **env},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )

    def run_in_background(self, *arguments: str) -> None:
        """Start the user's git for upkeep, and do not wait for it."""
        with suppress(OSError):
            process = subprocess.Popen(
                self._command(*arguments),
                cwd=self.git_dir,
                env=os.environ | self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            threading.Thread(target=process.wait, daemon=True).start()
