"""The files that one call reads, each parsed once."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache

from gitobo.code.matching import best_claim
from gitobo.code.text import Text
from gitobo.git.files import File, Files, Hunk, Unreadable, hunks
from gitobo.ids import CommitId
from gitobo.store import Snapshot

_MOST_KEPT = 256


def _parsed(read: Callable[[str], File | None]) -> Callable[[str], Text | Unreadable | None]:
    @lru_cache(_MOST_KEPT)
    def parse(name: str) -> Text | Unreadable | None:
        try:
            file = read(name)
        except Unreadable as why:
            return Unreadable(str(why))  # without the traceback, which holds the file's bytes
        return Text(file) if file else None

    return parse


def _diff(old: Text, new: Text) -> list[Hunk]:
    return hunks(*(b"\n".join([*text.lines, b""]) for text in (old, new)))


def _claims(old: Text | None, new: Text | None) -> Callable[[int], int]:
    return cache(lambda at: best_claim(old, new, at) if old and new else -1)


class Texts:
    def __init__(self, files: Files) -> None:
        self.files = files
        self._by_path, self._by_blob = _parsed(files.read), _parsed(files.read_blob)
        # How two texts differ, by index.
        self.diff = lru_cache(_MOST_KEPT)(_diff)
        self._claims = lru_cache(_MOST_KEPT)(_claims)

    @classmethod
    def of(cls, view: Snapshot, commit: CommitId | None = None) -> "Texts":
        """The caller's work tree, or a commit."""
        texts: Texts | None = view.known.get((cls, commit))
        if texts is None:
            texts = view.known[cls, commit] = cls(Files(view.repo, commit))
        return texts

    def read(self, path: str) -> Text | None:
        """None if there is no such file. Raises Unreadable."""
        if isinstance(found := self._by_path(path), Unreadable):
            raise Unreadable(str(found))
        return found

    def get(self, path: str) -> Text | None:
        """None if there is no such file, or if it cannot be read."""
        with suppress(Unreadable):
            return self.read(path)
        return None

    def of_blob(self, blob: str | None) -> Text | None:
        found = self._by_blob(blob) if blob else None
        return found if isinstance(found, Text) else None

    def claims(self, path: str, commit: CommitId | None) -> Callable[[int], int]:
        """For each index of a file, `best_claim` of the file as it was in a commit."""
        old = self.of_blob(self.files.blob_in(self.files.tree_of(commit), path))
        return self._claims(old, self.get(path))
