"""One sync: fetch, merge, push, and only then move our own ref.

In that order, a push that is refused leaves the local state as it was, and a lost race leaves no merge
behind. If we are killed after the push, the next sync fetches our own commit.
"""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from gitobo.errors import Busy
from gitobo.store import Caller, LockPolicy, Receipt, Store, Transaction, ancestry, objects, split_path
from gitobo.store.transport import Remote, Unreachable, last_seen
from gitobo.sync.conflict import Conflict
from gitobo.sync.merge import Merged, merge
from gitobo.sync.target import Target

T = TypeVar("T")
_TRIES = 40


@dataclass
class Flow:
    """What went one way: actions, and records by folder."""

    actions: int = 0
    records: Counter[str] = field(default_factory=Counter)


@dataclass
class Outcome:
    received: Flow
    sent: Flow
    remote_has_state: bool
    # What we last saw on the remote, if it is there no longer.
    dropped: str | None
    conflicts: list[Conflict]
    unmerged: list[str]


def _attempts(remote: str) -> Iterator[None]:
    for attempt in range(_TRIES):
        yield
        time.sleep(random.uniform(0, min(0.05 * 2**attempt, 1)))
    raise Busy(f"Others kept pushing to {remote} first. Nothing was lost.", "Sync again.")


@dataclass
class Exchange:
    store: Store
    caller: Caller
    target: Target
    policy: LockPolicy
    # With a time limit on each git command, none of them prompts.
    timeout: float | None = None

    def _remote(self, pushing: bool) -> Remote:
        return Remote(self.store.repo, self.target.remote, self.target.ref, self.timeout, pushing)

    def sync(self, *, push: bool = True, dry_run: bool = False) -> Outcome:
        """Without `push`, `sent` is what is still to be sent."""
        store = self.store
        with store.using("sync"):
            repo, remote = store.repo, self._remote(push)
            for _ in _attempts(remote.name):
                seen = last_seen(repo, remote.name)  # before the fetch: another sync may see something newer
                theirs = remote.fetch()
                ours = store.ref.read()
                merged = merge(store, self.caller, ours, theirs, remote.name)
                sends = push and merged.commit != theirs
                if dry_run or not (sends and merged.commit) or remote.push(merged.commit):
                    break
            kept = seen is None or (theirs is not None and ancestry.merge_bases(repo, theirs, seen) == [seen])
            outcome = Outcome(
                Flow(ancestry.count_between(repo, ours, theirs), self._records(ours, merged.commit)),
                Flow(ancestry.count_between(repo, theirs, ours), self._records(theirs, merged.commit)),
                theirs is not None,
                None if kept else seen,
                merged.conflicts,
                merged.unmerged,
            )
            if not dry_run and merged.commit:
                outcome.conflicts += self._join(merged.commit, ours).conflicts
                if published := merged.commit if sends else theirs:
                    remote.remember(published)
            return outcome

    def _records(self, old: str | None, new: str | None) -> Counter[str]:
        repo = self.store.repo
        changes = objects.diff(repo, objects.tree_of(repo, old), objects.tree_of(repo, new))
        return Counter(place[0] for change in changes if (place := split_path(change.path)))

    def _join(self, commit: str, built_on: str | None) -> Merged:
        """Bring a commit into our ref. Writers have gone on meanwhile, and then it takes another merge."""
        merged = Merged(commit)

        def onto(tip: str | None) -> str | None:
            nonlocal merged
            if tip != built_on:
                merged = merge(self.store, self.caller, tip, commit, self.target.remote)
            return merged.commit

        if commit != built_on:
            self.store.advance(onto, self.policy)
        return merged

    def claim(self, change: Callable[[Transaction], T]) -> tuple[Receipt[T], str | None]:
        """A write that the remote decides: built on its tip, and pushed before it joins our ref.

        If the remote cannot be asked, the write is made here, and the reason comes with the receipt.
        """
        store = self.store
        try:
            for _ in _attempts(self.target.remote):
                with store.using("sync"):
                    remote = self._remote(pushing=True)
                    if theirs := remote.fetch():
                        self._join(theirs, None)
                        remote.remember(theirs)
                    receipt = store.prepare(self.caller, change)
                    if receipt.commit is None:
                        return receipt, None
                    if remote.push(receipt.commit):
                        self._join(receipt.commit, None)
                        remote.remember(receipt.commit)
                        return receipt, None
        except Unreachable as error:
            return store.write(self.caller._replace(offline=True), change, self.policy), error.message
        raise AssertionError("the attempts end by raising")
