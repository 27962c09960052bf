"""Keys, policies, a ticket that awaits review, and a person at a pseudo-terminal."""

import os
import re
import select
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from support import SESSION, ssh_key

from gitobo.signing.seals import signer
from gitobo.signing.signers import parse_signers
from gitobo.store import Seal

on_posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")
_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")
_PATIENCE = 40
# Opening a terminal makes it the controlling one, which Ctrl-C and a passphrase prompt both need.
_TAKE_TERMINAL = "import os, sys; os.open(os.ttyname(0), os.O_RDWR); os.execvp('git', sys.argv[1:])"


def new_key(repo, name="key", passphrase="", setting="oboe.signingKey"):
    key = ssh_key(repo.path.parent / name, passphrase)
    repo.git("config", setting, key)
    return key


def refused_undo(repo, *arguments):
    before = repo.tip
    outcome = repo.oboe("undo", *arguments)
    assert (outcome.code, repo.tip) == (1, before)
    assert "hint:" in outcome.err
    return outcome.err


def listing(key):
    return f"lead@example.com {key.with_suffix('.pub').read_text()}"


def list_signer(repo, key):
    (repo.path / ".github").mkdir(exist_ok=True)
    (repo.path / ".github/allowed_signers").write_text(listing(key))


def signed_by(key, record, stamp):
    verdict = stamp.get("status") or stamp["verdict"]
    seal = Seal(record["key"], stamp["digest"], verdict, stamp["at"], stamp["signature"])
    return signer(seal, parse_signers(listing(key).encode(), "signers")) == "lead@example.com"


def set_policy(repo, approval, more=""):
    (repo.path / ".oboe.toml").write_text(f'[policy]\napproval = "{approval}"\n{more}')


def new_session(repo, *items):
    repo.call("oboe_create", session_file=SESSION, title="Review", description="", items=list(items))


def on_item(repo, tool, item_id=1, /, **arguments):
    return repo.call(f"oboe_{tool}", session_file=SESSION, item_id=item_id, **arguments)


def stored(repo, item_id=1):
    return next(item for item in repo.records("items") if item["id"] == item_id)


def ok(outcome):
    assert outcome.code == 0, outcome.err
    return outcome


def claimed_ticket(repo, *options):
    """A ticket of `lead`'s, held by `worker`."""
    ok(repo.oboe("agent", "join", "lead", "--role", "lead"))
    ok(repo.oboe("agent", "join", "worker", "--role", "worker"))
    ticket = repo.oboe("ticket", "create", "Fix the parser", *options, "--agent", "lead", "--json").json["id"]
    ok(repo.oboe("ticket", "claim", ticket, "--agent", "worker"))
    return ticket


def submitted_ticket(repo, *options):
    ticket = claimed_ticket(repo, *options)
    work = ["It parses now", "--notes", "See the test", "--file", "parser.py", "--stay-active"]
    ok(repo.oboe("ticket", "submit", ticket, *work, "--agent", "worker"))
    return ticket


class Person:
    """`git oboe` as a real process on a pseudo-terminal."""

    def __init__(self, repo, *arguments, columns=80):
        import termios

        self.terminal, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (24, columns))
        self.process = subprocess.Popen(
            [sys.executable, "-c", _TAKE_TERMINAL, "git", "oboe", *map(str, arguments)],
            cwd=repo.path,
            env=os.environ | {"TERM": "xterm"},
            start_new_session=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
        )
        os.close(theirs)
        self.raw, self._read_to = b"", 0

    def __enter__(self):
        return self

    def __exit__(self, *error):
        os.close(self.terminal)  # this hangs up on whatever still runs
        self.process.wait(_PATIENCE)

    @property
    def screen(self):
        return _CODES.sub("", self.raw.decode(errors="replace"))

    def _read(self, deadline):
        assert select.select([self.terminal], [], [], max(deadline - time.monotonic(), 0))[0], self.screen
        try:
            chunk = os.read(self.terminal, 65536)
        except OSError:  # how Linux says that the other side has closed
            return False
        self.raw += chunk
        return bool(chunk)

    def sees(self, text):
        """Wait for some text, and return all that is new up to its end."""
        deadline = time.monotonic() + _PATIENCE
        while (found := self.screen.find(text, self._read_to)) < 0:
            assert self._read(deadline), self.screen
        start, self._read_to = self._read_to, found + len(text)
        return self.screen[start : self._read_to]

    def answers(self, prompt, keys):
        seen = self.sees(prompt)
        os.write(self.terminal, keys.encode())
        return seen

    def interrupts(self, prompt):
        """Ctrl-C. Python misses one that comes in the instant before it reads, and a person presses again."""
        self.sees(prompt)
        os.write(self.terminal, b"\x03")
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        if self.process.poll() is None:
            os.write(self.terminal, b"\x03")
        return self.ends()

    def ends(self):
        deadline = time.monotonic() + _PATIENCE
        while self._read(deadline):
            pass
        assert "Traceback" not in self.screen, self.screen
        return self.process.wait(_PATIENCE)
