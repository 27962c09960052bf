"""Running the git commands that talk to a remote, so that the user's credentials and config apply.

One that no person watches never prompts, has a time limit, and can be ended from another thread.
"""

import os
import signal
import subprocess
import threading
from contextlib import suppress
from weakref import WeakSet

from gitobo.errors import OboeError
from gitobo.git.command import Git, Process

_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}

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
            output, errors = process.communicate(timeout=timeout)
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
