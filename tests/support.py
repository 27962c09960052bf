"""A real repository, and the three ways into it: the Python API, the command line and plain git."""

import atexit
import io
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

import gitobo
from gitobo.cli import main

REF = "refs/oboe/state"
SESSION = "session_20270101_090000.json"
needs_ssh_keygen = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")


def ssh_key(path, passphrase=""):
    """A new key to sign with. The test is skipped where none can be made."""
    if not shutil.which("ssh-keygen"):
        pytest.skip("needs ssh-keygen")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", path], check=True)
    return path


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@cache
def _first_repository():
    repo = Repository(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, repo.path, ignore_errors=True)
    repo.git("init", "-q", "-b", "main", "--template=")
    for folder in ("hooks", "info"):
        (repo.path / ".git" / folder).mkdir()
    repo.git("commit", "-q", "--allow-empty", "-m", "Start")
    return repo.path


class Repository:
    _clients = {}

    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *, fsync=False):
        """With one commit on main. Copying one is several times cheaper than three runs of git."""
        repo = cls(shutil.copytree(_first_repository(), path).resolve())
        with open(repo.path / ".git/config", "a", encoding="utf-8") as config:
            config.write(f"[oboe]\n\tfsync = {fsync}\n")
        return repo

    @classmethod
    def close_all(cls):
        while cls._clients:
            cls._clients.popitem()[1].close()

    def worktree(self, name):
        self.git("worktree", "add", "-q", "-b", name, self.path.parent / name)
        return Repository(self.path.parent / name)

    def git(self, *arguments, stdin=None):
        # Otherwise each commit, fetch and merge starts a second process, which finds nothing to do.
        command = ["git", "-C", self.path, "-c", "maintenance.auto=false", *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", errors="replace")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    @property
    def tip(self):
        return self.git("for-each-ref", "--format=%(objectname)", REF) or None

    def records(self, folder):
        """The records of one kind, read with plain git."""
        paths = self.git("ls-tree", "-r", "--name-only", REF, f"{folder}/").split()
        text = self.git("show", *(f"{REF}:{path}" for path in paths)) if paths else ""
        return json.loads("[" + text.replace("}\n{", "},{") + "]")

    def call(self, tool, /, **arguments):
        """Call a tool through the Python API."""
        if self.path not in self._clients:
            self._clients[self.path] = gitobo.Client(self.path)
        return self._clients[self.path].call(tool, **arguments)

    def oboe(self, *arguments):
        """Run a command in this process, which is quick, with no terminal."""
        with chdir(self.path), redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            code = main.run([str(argument) for argument in arguments])
        return Outcome(code, out.getvalue(), err.getvalue())

    def run(self, *arguments, stdin="", env=None):
        """Run `git oboe` as a real process."""
        done = subprocess.run(
            ["git", "oboe", *map(str, arguments)],
            cwd=self.path,
            input=stdin,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
        )
        return Outcome(done.returncode, done.stdout, done.stderr)
