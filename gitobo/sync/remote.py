"""The remote's copy of the state: reading its tip, fetching it and pushing to it.

Git writes no ref here. We ask for the remote's tip, fetch only the objects, and check them first. So a
killed fetch leaves no lock behind, and no ref of ours ever reaches anything but gitobo state.
"""

from contextlib import suppress
from functools import cached_property

from gitobo.git import transport
from gitobo.git.command import GitFailed
from gitobo.git.transport import Unreachable
from gitobo.ids import CommitId
from gitobo.store import REF, Damaged, tracking
from gitobo.store.records import FORMAT_FILE, check_format
from gitobo.store.ref import StateRef
from gitobo.store.repo import StateRepo
from gitobo.text import one_line

# How git and hosts say that someone else pushed first.
_RACE_LOST = ("stale info", "cannot lock ref", "failed to update ref", "incorrect old value")
_BEHIND = ("fetch first", "non-fast-forward")
_FETCH_TRIES = 3


class PushRefused(Unreachable):
    """The remote could be read, and will not take the state."""


def _reason(said: str) -> str:
    return f"{one_line(said, 600).rstrip('.')}."


class Remote:
    """The state on one remote. `name` is the remote's name or URL.

    With a `timeout`, git runs unattended and never prompts.

    With `pushing`, we read from where we write, because the fetch URL may be a mirror that lags.
    """

    def __init__(
        self, repo: StateRepo, name: str, ref: str = REF, timeout: float | None = None, pushing: bool = False
    ) -> None:
        self._repo, self.name, self.ref, self._timeout, self.pushing = repo, name, ref, timeout, pushing
        self._shown = transport.display_name(name)
        self._verbosity = "--progress" if timeout is None else "--no-progress"

    def _git(self, *arguments: str) -> tuple[int, str, str]:
        options = [*self._repo.fsync_options]
        if "=" not in self.name:  # git would take it for the end of the setting's name
            options += ["-c", f"remote.{self.name}.mirror=false"]
        # A remote's relative path starts at the top of the work tree.
        git = self._repo.git_in_work_tree
        return transport.run(git, self.name, *options, *arguments, timeout=self._timeout)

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

    def _tip(self) -> tuple[str, CommitId | None]:
        """Where we could read, and the commit that the ref has there."""
        failure = ""
        for source in self._sources:
            status, output, errors = self._git("ls-remote", "--", source, self.ref)
            if not status:
                listed = (line.split("\t") for line in output.splitlines())
                return source, next((CommitId(line[0]) for line in listed if line[1:] == [self.ref]), None)
            failure = failure or errors
        raise self._unreachable(failure)

    def tip(self) -> CommitId | None:
        return self._tip()[1]

    def fetch(self) -> CommitId | None:
        """The remote's tip, with all its objects here. What is not gitobo state is refused."""
        repo = self._repo
        ours = [tip for tip in (tracking.last_seen(repo, self.name), StateRef(repo).read()) if tip]
        options = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"]
        options += [self._verbosity, "--no-write-commit-graph", "--no-prune", "--refmap=", "--no-filter"]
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
            if self._has_all_objects(tip, ours):
                self._require_state(tip)
                return tip
        raise self._unreachable(f"{self.ref} keeps changing there, or is damaged")

    def _has_all_objects(self, tip: CommitId, ours: list[CommitId]) -> bool:
        """Whether every object of the fetched state is here.

        Git has checked that itself except in a partial clone, and the walk takes time in proportion to the
        state.
        """
        if not self._repo.is_partial:
            return tip in self._repo.libgit2.odb
        try:
            listed = self._repo.run(
                "rev-list", "--objects", "--quiet", "--missing=print", tip, "--not", *ours, "--"
            )
        except GitFailed:
            return False
        return not any(line.startswith("?") for line in listed.splitlines())

    def _require_state(self, tip: CommitId) -> None:
        repo, stated = self._repo, None
        with suppress(Damaged):
            if repo.objects.read(tip).startswith(b"tree "):
                stated = repo.objects.read_file(repo.objects.read_commit(tip).tree, FORMAT_FILE)
        check_format(
            stated, f"{self.ref} on {self._shown}", "Name another remote or branch. Nothing was changed."
        )

    def push(self, commit: CommitId, replacing: CommitId | None = None) -> bool:
        """Move the remote's ref to a commit. False if someone else pushed first.

        Only a purge gives `replacing`, which forces the push as long as the remote is still at that commit.
        """
        options = ["--porcelain", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"]
        options += [f"--force-with-lease={self.ref}:{replacing}"] if replacing else []
        status, output, errors = self._git(
            "push", self._verbosity, *options, "--", self.name, f"{commit}:{self.ref}"
        )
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

    def remember(self, tip: CommitId) -> None:
        tracking.update(self._repo, self.name, tip)
