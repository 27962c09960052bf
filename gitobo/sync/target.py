"""Choosing the remote and branch to sync with. Nothing is pushed until the user has named a remote."""

from typing import NamedTuple

from gitobo.errors import InvalidInput, NotFound
from gitobo.git.command import GitFailed
from gitobo.git.repo import Repo
from gitobo.store import REF
from gitobo.text import listed, quoted

# For each git command that no person is watching. A sync runs three, and clients give up after 60 s.
UNATTENDED_SECONDS = 15.0


class SyncTarget(NamedTuple):
    """A remote, and the branch if the state is kept on one. Unless the user has `named` it, we only fetch."""

    remote: str
    branch: str
    named: bool

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.branch}" if self.branch else REF


def chosen_remote(repo: Repo) -> str | None:
    return repo.setting("oboe.remote") or None


def syncs_by_itself(repo: Repo) -> bool:
    return repo.flag("oboe.autoSync", False) and chosen_remote(repo) is not None


def state_branch(repo: Repo) -> str:
    """The branch that holds the remote's copy, if one does: this clone's choice, or else the team's."""
    from gitobo.sync.team_settings import teams_branch  # every command loads this module, and few sync

    return (repo.setting("oboe.branch") or teams_branch(repo)).removeprefix("refs/heads/")


def choose(repo: Repo, remote: str | None = None, branch: str | None = None) -> SyncTarget:
    """Choose the remote and the branch to sync with.

    The arguments come first, then git config, then `.oboe.toml`, and then `origin` or the only remote.
    """
    named = remote or chosen_remote(repo)
    if named is None or repo.setting(f"remote.{named}.url") is None:
        known = repo.run("remote").splitlines()
        if named:
            raise NotFound(
                f"There is no remote {quoted(named)}.",
                f"Name one of {listed(known)} with --remote."
                if known
                else "Add it with `git remote add NAME URL`.",
            )
        if "origin" not in known and len(known) != 1:
            raise NotFound(
                "No remote is chosen for the state." if known else "This repository has no remote.",
                f"Choose one of {listed(known)}: `git oboe sync --remote NAME`."
                if known
                else "Add one with `git remote add NAME URL`, then run `git oboe sync --remote NAME`.",
            )
        remote = "origin" if "origin" in known else known[0]
    if branch is None:
        branch = state_branch(repo)
    target = SyncTarget(named or remote or "", branch.removeprefix("refs/heads/"), named is not None)
    try:
        if target.branch:
            repo.run("check-ref-format", target.ref)
    except (GitFailed, ValueError):
        raise InvalidInput(f"{quoted(branch)} is not a branch name.", "Try --branch oboe-state.") from None
    return target


def remember(repo: Repo, remote: str | None, branch: str | None) -> bool:
    """Store the user's choice in git config. True if the state now goes to another remote than before."""
    moved = remote is not None and remote != chosen_remote(repo)
    if moved and remote:
        repo.run("config", "--local", "oboe.remote", remote)
    if branch is not None and branch != (repo.setting("oboe.branch") or ""):
        repo.run("config", "--local", "oboe.branch", branch)
    return moved
