"""Cleans a clone after a purge: the caches, reflogs and tracking refs that still hold the old text.

The ref's move is the one step that decides a purge. `announce` comes before it and leaves a file behind,
so that if the process is killed, the next sync or purge finishes the cleaning.
"""

from contextlib import suppress

from gitobo.git.command import GitFailed
from gitobo.git.repo import Repo
from gitobo.ids import CommitId
from gitobo.locks import touch
from gitobo.store import REF, Store, ancestry, rewritten_ids, tracking

_UNFINISHED = "purge-unfinished"
PARTIAL_CLONE = "This is a partial clone, in which gc keeps the old objects. Sync it, then clone afresh."
_CACHES = ("index-*.sqlite*", "vectors-*.sqlite*", "anchors-*.cache*", "offered", "damaged/*")


def announce(repo: Repo) -> None:
    """Leave the file that tells `finish` to clean up. Call this before the ref moves."""
    touch(repo.local_dir / _UNFINISHED)


def finish(store: Store, branch: str) -> list[str]:
    """Clean up, if a purge was announced. Returns the user's own refs that still hold an old commit."""
    repo, tip = store.repo, store.ref.read()
    if not (repo.local_dir / _UNFINISHED).exists():
        return []
    listing = repo.run("for-each-ref", "--format=%(refname) %(objectname)")
    refs = {ref: CommitId(commit) for ref, commit in (line.rsplit(" ", 1) for line in listing.splitlines())}
    new_ids, left = rewritten_ids.latest(repo.local_dir, set(refs.values())), []
    for ref, commit in refs.items():
        tracks_state = ref.startswith(tracking.PREFIX) or bool(
            branch and ref.startswith("refs/remotes/") and ref.endswith(f"/{branch}")
        )
        if (tracks_state or commit in new_ids) and not _is_in(repo, commit, tip):
            if not tracks_state:
                left.append(ref)
            elif _is_in(repo, new_ids.get(commit, commit), tip):
                repo.run("update-ref", ref, new_ids[commit], commit)
            else:
                repo.run("update-ref", "-d", ref, commit)
        if tracks_state or ref == REF:
            _clear_reflog(repo, ref)
    store.index.discard()
    worktrees = repo.common_dir.glob("worktrees/*/oboe")
    for file in (
        file for folder in (repo.local_dir, *worktrees) for each in _CACHES for file in folder.glob(each)
    ):
        file.unlink(missing_ok=True)
    (repo.local_dir / _UNFINISHED).unlink(missing_ok=True)
    return left


def _is_in(repo: Repo, commit: CommitId, tip: CommitId | None) -> bool:
    with suppress(GitFailed):  # gc has dropped it
        return ancestry.is_ancestor(repo, commit, tip)
    return False


def _clear_reflog(repo: Repo, ref: str) -> None:
    if repo.uses_reftable:
        with suppress(GitFailed):  # it has none
            repo.run("reflog", "expire", "--expire=all", ref)
    elif (file := repo.common_dir / "logs" / ref).exists():
        file.write_bytes(b"")  # git would lock the ref for this, and stop all writes if it were killed
