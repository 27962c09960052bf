"""Fetch a fork's state, and open it beside ours."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gitobo.errors import NotFound
from gitobo.gate.commit_range import CommitRange
from gitobo.gate.rules import Rules
from gitobo.gate.sources import Sources
from gitobo.ids import CommitId
from gitobo.store import REF, Snapshot, Store
from gitobo.store.foreign import foreign_view
from gitobo.sync.remote import Remote

_UNATTENDED_SECONDS = 120.0


def state_ref(rules: Rules) -> str:
    branch = rules.team.sync.branch
    return f"refs/heads/{branch}" if branch else REF


def without_login(url: str) -> str:
    """A URL without its user name and password. Reports are published, and CI puts tokens in URLs."""
    return re.sub(r"(?i)^(https?://)[^/]*@", r"\1", url)


@dataclass(frozen=True)
class Fork:
    url: str
    tip: CommitId

    @classmethod
    def fetch(cls, store: Store, url: str, rules: Rules, attended: bool) -> "Fork":
        ref = state_ref(rules)
        if tip := Remote(store.repo, url, ref, None if attended else _UNATTENDED_SECONDS).fetch():
            return cls(without_login(url), tip)
        raise NotFound(
            f"{without_login(url)} has no {ref}.",
            "Its owner publishes it with `git oboe sync --remote origin`.",
        )

    def adoption(self, commit_range: CommitRange) -> str:
        commits = f"{commit_range.base.commit[:10]}..{commit_range.head.commit[:10]}"
        return shlex.join(["git", "oboe", "adopt", "--from", self.url, commits])


@contextmanager
def sources_of(store: Store, view: Snapshot, fork: Fork | None) -> Iterator[Sources]:
    view.need_history()
    if fork is None:
        yield Sources(view)
        return
    with foreign_view(store, view, fork.tip) as theirs:
        yield Sources(view, theirs)
