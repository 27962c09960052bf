"""Searching all the commits that a tip reaches, by time or by a word of the message."""

from collections.abc import Iterator

import pygit2
from pygit2.enums import SortMode

from gitobo.git.repo import Repo
from gitobo.ids import CommitId


def walk(repo: Repo, tip: CommitId, base: CommitId | None, order: SortMode) -> Iterator[pygit2.Commit]:
    """The commits that `tip` reaches and `base` does not."""
    walker = repo.libgit2.walk(tip, order)
    if base:
        walker.hide(base)
    return iter(walker)


class Ancestors:
    """A tip and all that it reaches. Moving the tip forward, as an audit does, reads only the new commits."""

    def __init__(self, repo: Repo, text: str) -> None:
        self._repo, self._text = repo, text.lower().encode()
        self.tip: CommitId | None = None
        # The committer's time of each, in seconds.
        self.times: dict[CommitId, int] = {}
        # Those whose message has the text, in any letter case.
        self.mentions: dict[CommitId, None] = {}

    def move_to(self, tip: CommitId) -> None:
        if tip == self.tip:
            return
        if not (self.tip and self._repo.libgit2.descendant_of(tip, self.tip)):
            self.tip, self.times, self.mentions = None, {}, {}
        for commit in walk(self._repo, tip, self.tip, SortMode.NONE):
            oid = CommitId(str(commit.id))
            self.times[oid] = commit.commit_time
            if self._text in commit.raw_message.lower():
                self.mentions[oid] = None
        self.tip = tip
