"""Running the git commands that talk to a remote, so that the user's credentials and config apply.

One that no person watches never prompts, has a time limit, and can be ended from another thread.
"""

import io
import os
import re
import signal
import subprocess
import threading
from contextlib import ExitStack, suppress
from weakref import WeakSet

from gitobo import progress
from gitobo.errors import OboeError
from gitobo.git.command import Git, Process

_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}

_PROGRESS = re.compile(
    r"(?:remote: )?(?:Total \d|Delta compression|(?P<phase>[A-Z][a-z]+) (?:objects|deltas|connectivity): "
    r"(?: *(?P<percent>\d{1,3})% \(\d+/(?P<total>\d{1,12})\))?)"
)
_MANY_OBJECTS = 2000

# The unattended git that each thread is waiting for, and the threads that may start no more.
_running: dict[threading.Thread, Process] = {}
_stopped = WeakSet[threading.Thread]()


class Unreachable(OboeError):
    """The remote is offline, or will not let us in."""


def _end(process: Process) -> None:
    """End a git process, and also its ssh and remote helpers if it has a session of its own."""
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGTERM)
    process.terminate()


def stop_git(*threads: threading.Thread) -> None:
    """End the unattended git that these threads have started, and let them start no more."""
    for thread in threads:
        _stopped.add(thread)
        if process := _running.get(thread):
            _end(process)


def display_name(remote: str) -> str:
    """A remote's name, or its URL without any user name and password."""
    scheme, slashes, rest = remote.partition("://")
    return scheme + slashes + rest.rpartition("@")[2]


def _watch(process: Process) -> tuple[bytes, bytes]:
    """Like `communicate`, for a command with little output. Git's `--progress` is shown, and left out.

    Git reports progress only once it has connected, so the display never draws over a prompt for a password.
    """
    assert process.stdout and process.stderr
    errors, phase, shown = [], None, 0
    with ExitStack() as display:
        for line in io.TextIOWrapper(process.stderr, "latin-1"):  # which also ends a line at a lone CR
            if not (found := _PROGRESS.match(line)):
                errors.append(line)
            elif found["total"] and int(found["total"]) >= _MANY_OBJECTS:
                if found["phase"] != phase:
                    display.close()
                    phase, shown = found["phase"], 0
                    step = display.enter_context(progress.stage(phase, 100, worth_showing=0))
                for _ in range(shown, shown := int(found["percent"])):
                    step()
    output = process.stdout.read()
    process.wait()
    return output, "".join(errors).encode("latin-1")


def run(git: Git, remote: str, *arguments: str, timeout: float | None) -> tuple[int, str, str]:
    """A command's exit status, output and errors. With a `timeout`, it runs unattended."""
    unattended, thread = timeout is not None, threading.current_thread()
    if thread in _stopped:
        raise Unreachable("The sync was stopped.", "Run it again.")
    git = git.with_variables(**_NO_PROMPTS) if unattended else git
    with git.start(*arguments, new_session=unattended) as process:
        if unattended:
            _running[thread] = process
            if thread in _stopped:
                _end(process)
        try:
            output, errors = process.communicate(timeout=timeout) if unattended else _watch(process)
        except subprocess.TimeoutExpired:
            raise Unreachable(
                f"{display_name(remote)} did not answer within {timeout:g} s.",
                "Run `git oboe sync` at a terminal, where git may prompt, and has no time limit.",
            ) from None
        finally:
            _running.pop(thread, None)
            if process.returncode is None:
                _end(process)
    return process.returncode, output.decode(errors="replace"), errors.decode(errors="replace")
