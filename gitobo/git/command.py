"""Starting the user's git. No other module does, so every call gets the same environment and errors."""

import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TypeAlias

from gitobo.errors import StorageError
from gitobo.text import one_line

Process: TypeAlias = "subprocess.Popen[bytes]"
Stream = IO[bytes] | int

# A hook inherits these, and they would send git to the hook's repository whichever one we name. They are
# those of `git rev-parse --local-env-vars` that name a place, and the one that freezes refs during a push.
_REPOSITORY_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
}
# Some failures can be told apart only by their wording.
_UNTRANSLATED = {"LANGUAGE": "C", "LC_ALL": "C"}

if sys.platform == "win32":  # or a git.exe in a stranger's checkout would be run
    os.environ.setdefault("NoDefaultCurrentDirectoryInExePath", "1")


class GitFailed(Exception):
    """Git exited with an error. The message is what it said, which is empty if its status is the answer."""


@dataclass(frozen=True)
class Git:
    """Git as run in one folder, with `variables` added to its environment. It never sees our own streams."""

    folder: Path
    variables: Mapping[str, str] = field(default_factory=dict)

    def with_variables(self, **variables: str) -> "Git":
        return Git(self.folder, {**self.variables, **variables})

    def _invocation(self, arguments: Sequence[str]) -> tuple[list[str], dict[str, str]]:
        inherited = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
        command = ["git", "-C", os.fspath(self.folder), *arguments]
        return command, {**inherited, **_UNTRANSLATED, **self.variables}

    def start(
        self,
        *arguments: str,
        stdin: Stream = subprocess.DEVNULL,
        stdout: Stream = subprocess.PIPE,
        stderr: Stream = subprocess.PIPE,
        new_session: bool = False,
    ) -> Process:
        """In a `new_session` git has no terminal, and its children can be ended together with it."""
        command, env = self._invocation(arguments)
        try:
            return subprocess.Popen(
                command, env=env, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=new_session
            )
        except FileNotFoundError as error:
            raise StorageError("The git command was not found.", "Put git 2.39 or later on PATH.") from error

    def output(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """What a command prints, byte for byte. Raises GitFailed."""
        with self.start(*arguments, stdin=subprocess.PIPE) as git:
            try:
                output, errors = git.communicate(stdin)
            except BaseException:
                git.terminate()  # unlike a kill, this lets git remove its lock files
                raise
        if git.returncode < 0:
            raise GitFailed(f"git was ended by signal {-git.returncode}")
        if git.returncode:
            raise GitFailed(one_line(errors.decode(errors="replace")).removeprefix("fatal: "))
        return output

    def run(self, *arguments: str, stdin: bytes = b"") -> str:
        """Like `output`, decoded as file names are, and without the last newline."""
        output = self.output(*arguments, stdin=stdin)
        return output.decode(sys.getfilesystemencoding(), "surrogateescape").removesuffix("\n")

    def run_in_background(self, *arguments: str) -> None:
        """Start a command that may outlive us, and whose failure does not matter."""
        with suppress(OSError, StorageError):
            quiet = subprocess.DEVNULL
            git = self.start(*arguments, stdout=quiet, stderr=quiet, new_session=True)
            threading.Thread(target=git.wait, daemon=True).start()
