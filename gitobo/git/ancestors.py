"""Searches a commit's ancestors by their commit time, or by the items and tickets in their trailers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import pygit2
from pygit2.enums import SortMode

from gitobo.git.repo import Repo
from gitobo.ids import CommitId

# Gives the keys and ids in the trailers of a message.
NamesIn = Callable[[str], Iterable[str]]
_TRAILER = b"oboe-"


def walk(repo: Repo, tip: CommitId, base: CommitId | None, order: SortMode) -> Iterator[pygit2.Commit]:
    """The commits that `tip` reaches and `base` does not."""
    walker = repo.libgit2.walk(tip, order)
    if base:
        walker.hide(base)
    return iter(walker)


class Ancestors:
    """A tip and all that it reaches. Moving the tip forward, as an audit does, reads only the new commits."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._start_over()

    def _start_over(self) -> None:
        self._tip: CommitId | None = None
        # The committer's time of each, in seconds.
        self._times: dict[CommitId, int] = {}
        self._unparsed: list[tuple[CommitId, bytes]] = []
        self._naming: dict[str, list[CommitId]] = defaultdict(list)

    def _move_to(self, tip: CommitId) -> None:
        if tip == self._tip:
            return
        if not (self._tip and self._repo.libgit2.descendant_of(tip, self._tip)):
            self._start_over()
        for commit in walk(self._repo, tip, self._tip, SortMode.NONE):
            oid, message = CommitId(str(commit.id)), commit.raw_message
            self._times[oid] = commit.commit_time
            if _TRAILER in message.lower():
                self._unparsed.append((oid, message))
        self._tip = tip

    def since(self, tip: CommitId, second: int) -> list[CommitId]:
        self._move_to(tip)
        return [oid for oid, time in self._times.items() if time >= second]

    def naming(self, tip: CommitId, names: Iterable[str], names_in: NamesIn) -> list[CommitId]:
        """Those whose trailers hold any of the names. Pass the same `names_in` each time."""
        self._move_to(tip)
        while self._unparsed:
            oid, message = self._unparsed.pop()
            for name in names_in(message.decode(errors="replace")):
                self._naming[name].append(oid)
        return list(dict.fromkeys(oid for name in sorted(names) for oid in self._naming.get(name, ())))
