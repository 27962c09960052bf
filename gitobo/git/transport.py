"""Talking to a remote through the user's own git, so that their credentials and config apply.

Git writes no ref here. We ask for the remote's tip, fetch only the objects, and judge them first. So a
killed fetch leaves no lock behind, and nothing foreign is ever reachable from a ref of ours.
"""

import os
import signal
import subprocess
import threading
from contextlib import suppress
from functools import cached_property
from weakref import WeakSet

import pygit2

from gitobo.errors import OboeError
from gitobo.git.repo import GitFailed, Repo
from gitobo.locks import lock
from gitobo.store import objects
from gitobo.store.records import FORMAT_FILE, Damaged, check_format
from gitobo.store.ref import REF, StateRef
from gitobo.text import one_line

_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
# How git and hosts say that someone else pushed first.
_RACE_LOST = ("stale info", "cannot lock ref", "failed to update ref", "incorrect old value")
_BEHIND = ("fetch first", "non-fast-forward")
_FETCH_TRIES = 3

# The unattended git that each thread is waiting for, and the threads that may start no more.
_running: dict[threading.Thread, "subprocess.Popen[bytes]"] = {}
_stopped = WeakSet[threading.Thread]()


class Unreachable(OboeError):
    """The remote is offline, or will not let us in."""


class PushRefused(Unreachable):
    """The remote could be read, and will not take the state."""


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGTERM)  # ssh and remote helpers go too
        else:
            process.terminate()


def stop_git(*threads: threading.Thread) -> None:
    """End the unattended git that these threads have started, and let them start no more."""
    for thread in threads:
        _stopped.add(thread)
        if process := _running.get(thread):
            _kill(process)


def _reason(said: str) -> str:
    return f"{one_line(said, 600).rstrip('.')}."


def tracking_ref(name: str) -> str:
    """Outside refs/oboe/ and refs/remotes/, where `git fetch --prune` would delete it."""
    return f"refs/oboe-remotes/{name}/state"


def last_seen(repo: Repo, name: str) -> str | None:
    """The remote's tip at the last sync."""
    with suppress(KeyError, ValueError, pygit2.GitError, GitFailed):
        if repo.odb_only:
            return repo.run("for-each-ref", "--format=%(objectname)", tracking_ref(name)) or None
        return str(repo.git.references[tracking_ref(name)].target)
    return None


class Remote:
    """`name` is a remote's name or URL. With a `timeout`, git runs unattended and never prompts.

    With `pushing`, we read from where we write, because the fetch URL may be a mirror that lags.
    """

    def __init__(
        self, repo: Repo, name: str, ref: str = REF, timeout: float | None = None, pushing: bool = False
    ) -> None:
        self._repo, self.name, self.ref, self._timeout, self.pushing = repo, name, ref, timeout, pushing

    def _git(self, *arguments: str) -> tuple[int, str, str]:
        unattended, thread = self._timeout is not None, threading.current_thread()
        if thread in _stopped:
            raise Unreachable("The sync was stopped.", "Run it again.")
        options = ["-c", f"core.fsync={'all' if self._repo.fsync else 'none'}"]
        if "=" not in self.name:  # git would take it for the end of the setting's name
            options += ["-c", f"remote.{self.name}.mirror=false"]
        with self._repo.started(
            *options, *arguments, env=_NO_PROMPTS if unattended else {}, apart=unattended
        ) as git:
            if unattended:
                _running[thread] = git
                if thread in _stopped:
                    _kill(git)
            try:
                output, errors = git.communicate(timeout=self._timeout)
            except subprocess.TimeoutExpired:
                raise Unreachable(
                    f"{self._shown} did not answer within {self._timeout:g} s.",
                    "Run `git oboe sync` at a terminal, where git may prompt, and has no time limit.",
                ) from None
            finally:
                _running.pop(thread, None)
                if unattended and git.returncode is None:
                    _kill(git)
        return git.returncode, output.decode(errors="replace"), errors.decode(errors="replace")

    @property
    def _shown(self) -> str:
        scheme, slashes, rest = self.name.partition("://")
        return scheme + slashes + rest.rpartition("@")[2]

    def _unreachable(self, errors: str) -> Unreachable:
        return Unreachable(
            f"Cannot reach {self._shown}: {_reason(errors)}",
            "Check the network and your access, with `git ls-remote`; then sync again.",
        )

    @cached_property
    def _sources(self) -> list[str]:
        if self.pushing and self._repo.setting(f"remote.{self.name}.pushurl"):
            return [self._repo.run("remote", "get-url", "--push", "--", self.name), self.name]
        return [self.name]

    def _tip(self) -> tuple[str, str | None]:
        """Where we could read, and the commit that the ref has there."""
        failure = ""
        for source in self._sources:
            status, output, errors = self._git("ls-remote", "--", source, self.ref)
            if not status:
                listed = (line.split("\t") for line in output.splitlines())
                return source, next((line[0] for line in listed if line[1:] == [self.ref]), None)
            failure = failure or errors
        raise self._unreachable(failure)

    def tip(self) -> str | None:
        return self._tip()[1]

    def fetch(self) -> str | None:
        """The remote's tip, with all its objects here. What is not gitobo state is refused."""
        repo = self._repo
        ours = [tip for tip in (last_seen(repo, self.name), StateRef(repo).read()) if tip]
        options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"]
        options += ["--no-write-commit-graph", "--no-prune", "--refmap=", "--no-filter"]
        haves = [f"--negotiation-tip={tip}" for tip in ours]
        for attempt in range(_FETCH_TRIES):
            source, tip = self._tip()
            if tip is None or tip in ours:
                return tip
            # A partial clone may have the commits, as a branch, and not their files.
            status, _, errors = self._git(
                "fetch", *options, *(["--refetch"] if attempt else haves), "--", source, self.ref
            )
            if status:
                raise self._unreachable(errors)
            if self._is_whole(tip, ours):
                self._judge(tip)
                return tip
        raise self._unreachable(f"{self.ref} keeps changing there, or is damaged")

    def _is_whole(self, tip: str, ours: list[str]) -> bool:
        """Git has checked that itself, except in a partial clone. The walk costs by the size of the state."""
        if not self._repo.is_partial:
            return tip in self._repo.git.odb
        try:
            listed = self._repo.run(
                "rev-list", "--objects", "--quiet", "--missing=print", tip, "--not", *ours, "--"
            )
        except GitFailed:
            return False
        return not any(line.startswith("?") for line in listed.splitlines())

    def _judge(self, tip: str) -> None:
        repo, stated = self._repo, None
        with suppress(Damaged):
            if objects.read_object(repo, tip).startswith(b"tree "):
                stated = objects.read_top_file(repo, objects.read_commit(repo, tip).tree, FORMAT_FILE)
        check_format(
            stated, f"{self.ref} on {self._shown}", "Name another remote or branch. Nothing was changed."
        )

    def push(self, commit: str, replacing: str | None = None) -> bool:
        """Move the remote's ref to a commit. False if someone else pushed first.

        Only a purge gives `replacing`, which forces the push as long as the remote is still at that commit.
        """
        options = ["--porcelain", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"]
        options += [f"--force-with-lease={self.ref}:{replacing}"] if replacing else []
        status, output, errors = self._git("push", *options, "--", self.name, f"{commit}:{self.ref}")
        refusal = next(
            (line.rpartition("\t")[2] for line in output.splitlines() if line.startswith("!")), None
        )
        if not status:
            return True
        if refusal is None:
            raise PushRefused(
                f"Cannot push to {self._shown}: {_reason(errors)}",
                "Check your access with `git push --dry-run`, or use --fetch-only.",
            )
        said = " ".join(
            line.removeprefix("remote:") for line in errors.splitlines() if line.startswith("remote:")
        )
        if any(words in f"{refusal} {said}" for words in _RACE_LOST + (() if replacing else _BEHIND)):
            return False
        if replacing:
            raise PushRefused(
                f"{self._shown} refused the purged history of {self.ref}: {_reason(f'{refusal} {said}')}",
                "Have an administrator allow one forced push there: lift the branch's protection or "
                "receive.denyNonFastForwards, or for gitobo's pre-receive hook run `git config "
                f"oboe.allowRewrite {commit}`. Then run `git oboe sync`. Until then nothing is sent.",
            )
        raise PushRefused(
            f"{self._shown} refused {self.ref}: {_reason(f'{refusal} {said}')}",
            "If the host takes only branches, run `git oboe sync --branch oboe-state`."
            if self.ref == REF
            else "Ask for the right to push to that branch, or use --fetch-only.",
        )

    def remember(self, tip: str) -> None:
        repo, name = self._repo, tracking_ref(self.name)
        if last_seen(repo, self.name) == tip:
            return
        if repo.odb_only:
            repo.run("update-ref", name, tip)
            return
        repo.local_dir.mkdir(exist_ok=True)
        # Only we write this ref, and only under this lock, so a lock file that we find is a killed sync's.
        # Skipping the write costs no more than a count of unsynced changes that is too high.
        if held := lock(repo.local_dir / "tracking.lock"):
            with held, suppress(OSError, pygit2.GitError):
                for file in (repo.common_dir / f"{name}.lock", repo.common_dir / name):
                    if file.suffix == ".lock" or (file.exists() and not file.stat().st_size):
                        file.unlink(missing_ok=True)
                repo.git.references.create(name, tip, force=True)
