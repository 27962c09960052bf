"""The tracking refs, which hold the state that each remote had at the last sync."""

from contextlib import suppress

import pygit2

from gitobo import permissions
from gitobo.git.command import GitFailed
from gitobo.git.repo import Repo
from gitobo.ids import CommitId
from gitobo.locks import lock

# Outside refs/oboe/ and refs/remotes/, where `git fetch --prune` would delete them.
PREFIX, _SUFFIX = "refs/oboe-remotes/", "/state"


def _ref_of(remote: str) -> str:
    return PREFIX + remote + _SUFFIX


def last_seen(repo: Repo, remote: str) -> CommitId | None:
    with suppress(ValueError, pygit2.GitError, GitFailed):
        return repo.read_ref(_ref_of(remote))
    return None


def remote_tips(repo: Repo) -> dict[str, CommitId]:
    """`last_seen` for every remote, by name."""
    lines = repo.run("for-each-ref", "--format=%(refname) %(objectname)", PREFIX).splitlines()
    refs = dict(line.rsplit(" ", 1) for line in lines)
    return {
        ref[len(PREFIX) : -len(_SUFFIX)]: CommitId(tip) for ref, tip in refs.items() if ref.endswith(_SUFFIX)
    }


def update(repo: Repo, remote: str, tip: CommitId) -> None:
    name = _ref_of(remote)
    if last_seen(repo, remote) == tip:
        return
    if repo.uses_reftable:
        repo.run("update-ref", name, tip)
        return
    # Only we write this ref, and only under this lock, so a lock file that we find is a killed sync's.
    # Skipping the write costs no more than a count of unsynced changes that is too high.
    if held := lock(repo.local_dir / "tracking.lock"):
        with held, suppress(OSError, pygit2.GitError):
            file, reflog = repo.common_dir / name, repo.common_dir / "logs" / name
            (repo.common_dir / f"{name}.lock").unlink(missing_ok=True)
            if file.exists() and not file.stat().st_size:
                file.unlink(missing_ok=True)
            with permissions.creating(file), permissions.creating(reflog):
                repo.libgit2.references.create(name, tip, force=True)
