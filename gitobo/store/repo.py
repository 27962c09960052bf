"""`StateRepo`: an open repository, with the store's cache of parsed records and its fsync settings."""

from pathlib import Path

import pygit2

from gitobo import disk
from gitobo.cache import ObjectCache
from gitobo.clone_id import place_of
from gitobo.git.discovery import RepoLocation
from gitobo.git.repo import Repo


class StateRepo(Repo):
    def __init__(self, location: RepoLocation, scratch: Path | None = None) -> None:
        super().__init__(location, scratch)
        self.records = ObjectCache()
        # The objects of the commit that is being made; see `loose.batch`.
        self.unwritten: dict[str, bytes] | None = None
        # libgit2 reads this switch once for refs, on their first use, and at every write for objects.
        self.apply_fsync()

    def place(self) -> str:
        return place_of(self.location)

    def apply_fsync(self) -> None:
        self.fsync = self.flag("oboe.fsync", True)
        pygit2.settings.enable_fsync_gitdir(self.fsync)

    @property
    def fsync_options(self) -> tuple[str, ...]:
        """The options that make a git command fsync its files as we do. On macOS its default does not."""
        return "-c", f"core.fsync={'all' if self.fsync else 'none'}", "-c", "core.fsyncMethod=fsync"

    def sync_folder(self, folder: Path | str) -> None:
        """Fsync a folder. Git fsyncs a file before renaming it, but not the folder that holds the name."""
        if self.fsync:
            disk.fsync_folder(folder)
            disk.flush_drive(folder)
