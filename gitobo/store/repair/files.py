"""Finding and removing empty or garbled object files, which keep git from writing those objects again."""

from collections.abc import Collection
from pathlib import Path

from gitobo import permissions
from gitobo.git.command import GitFailed
from gitobo.git.objects import Damaged
from gitobo.git.repo import Repo
from gitobo.ids import CommitId
from gitobo.limits import RECORD_BYTES

_LARGEST_OF_OURS = 2 * RECORD_BYTES


def _loose(repo: Repo, oid: str) -> Path:
    return repo.objects_dir / oid[:2] / oid[2:]


def corrupt_objects(repo: Repo) -> set[str]:
    """The empty and garbled loose objects, reachable or not. One still being written has another name."""
    found = set()
    for file in repo.objects_dir.glob("[0-9a-f][0-9a-f]/" + "[0-9a-f]" * 38):
        try:
            oid = file.parent.name + file.name
            if file.stat().st_size <= _LARGEST_OF_OURS and not _is_readable(repo, oid):
                found.add(oid)
        except (FileNotFoundError, PermissionError):  # gc has packed it, or it is not ours to judge
            continue
    return found


def needed_by_user(repo: Repo, corrupt: set[str]) -> set[str]:
    """The objects among these that the user's refs or staged files need, or all if git cannot tell."""
    if not corrupt:
        return set()
    listing = ("rev-list", "--objects", "--no-object-names", "--missing=allow-promisor", "--indexed-objects")
    try:
        return corrupt.intersection(repo.run(*listing, "--exclude=refs/oboe*", "--all").split())
    except GitFailed:
        return corrupt


def require_readable_packs(repo: Repo) -> None:
    """Raise OSError if a pack is out of this user's reach. To libgit2, its objects are simply missing."""
    packs = repo.objects_dir / "pack"
    for file in packs.iterdir() if packs.exists() else ():
        try:
            file.open("rb").close()
        except FileNotFoundError:
            continue


def only_filtered(repo: Repo, tip: CommitId) -> bool:
    """Whether all that a commit lacks was left out by a partial clone's filter."""
    if not repo.is_partial:
        return False
    try:
        repo.run("rev-list", "--objects", "--verify-objects", "--quiet", "--missing=allow-promisor", tip)
    except GitFailed:
        return False
    return True


def _is_readable(repo: Repo, oid: str) -> bool:
    try:
        repo.objects.read(oid)
    except Damaged:
        return False
    return True


def remove(repo: Repo, oids: Collection[str]) -> None:
    """Delete the empty files. A garbled one may yet be of use to someone, and is set aside."""
    for oid in oids:
        file = _loose(repo, oid)
        if not file.exists() or _is_readable(repo, oid):  # such as a blob where a commit should be
            continue
        if file.stat().st_size:
            aside = repo.local_dir / "damaged"
            with permissions.creating(aside):
                aside.mkdir(parents=True, exist_ok=True)
            file.replace(aside / oid)
        else:
            file.chmod(0o644)  # Windows does not delete a read-only file
            file.unlink()
