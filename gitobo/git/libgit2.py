"""Opening a repository with libgit2, and the settings that libgit2 keeps for the whole process."""

import os
import threading
from contextlib import suppress
from pathlib import Path

import pygit2

from gitobo.errors import StorageError
from gitobo.git.discovery import RepoLocation
from gitobo.limits import MB

_FAILURES = (pygit2.GitError, OSError, ValueError)
_changing_settings = threading.Lock()


def limit_memory() -> None:
    """Limit libgit2's memory, in a process that lives long or may read the whole history.

    By default it maps whole packs and caches 256 MB. Call this before a repository is opened.
    """
    pygit2.settings.mwindow_size = 1 * MB
    pygit2.settings.mwindow_mapped_limit = 8 * MB
    pygit2.settings.cache_max_size(2 * MB)


def open_repository(location: RepoLocation) -> pygit2.Repository | None:
    """Open a repository. None if its refs are in a reftable, which libgit2 cannot read."""
    pygit2.settings.set_extensions(["partialclone"])
    try:
        return _open_whoever_owns(location.git_dir)
    except _FAILURES as error:
        if "refstorage" in str(error):
            return None
        raise StorageError(
            f"libgit2 cannot open the repository at {location.git_dir}: {error}.",
            "Mend that, or keep the state in another repository and name it with --repo.",
        ) from error


def open_objects(location: RepoLocation) -> pygit2.Repository:
    """A repository that has objects and no refs."""
    repository = pygit2.Repository()
    repository.set_odb(pygit2.Odb(os.fspath(location.common_dir / "objects")))
    return repository


def _open_whoever_owns(git_dir: Path) -> pygit2.Repository:
    """Open a repository without libgit2's check of its owner.

    Git has accepted the owner already, perhaps by a form of `safe.directory` that libgit2 does not know.

    A host program may rely on libgit2's own check, so that is lifted only where needed, and briefly.
    """
    arguments = os.fspath(git_dir), pygit2.enums.RepositoryOpenFlag.NO_SEARCH
    with suppress(*_FAILURES):
        return pygit2.Repository(*arguments)
    with _changing_settings:
        before, pygit2.settings.owner_validation = pygit2.settings.owner_validation, False
        try:
            return pygit2.Repository(*arguments)
        finally:
            pygit2.settings.owner_validation = before
