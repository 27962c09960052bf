"""One sync: fetch the remote's state, merge it into our ref, and push the result.

The merge is kept whether or not the push succeeds. A claim takes the opposite order: it is pushed before our
ref moves, so that the remote decides which of two clones gets the work.
"""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from gitobo import cancellation, progress
from gitobo.board.ticket import Ticket
from gitobo.errors import Busy, OboeError
from gitobo.git.transport import Unreachable
from gitobo.ids import CommitId
from gitobo.sessions.models import Item, Session
from gitobo.store import (
    Caller,
    LockPolicy,
    Receipt,
    Store,
    Transaction,
    ancestry,
    split_path,
    tracking,
)
from gitobo.sync.conflict import Conflict
from gitobo.sync.destination import refusal_of_private
from gitobo.sync.merge import Merged, differ_only_in_merges, merge
from gitobo.sync.purge import cleanup
from gitobo.sync.purge.history import markers_at
from gitobo.sync.purge.marker import Marker
from gitobo.sync.purge.rewriter import AlignedTips, Rewriter, require_accounted_for
from gitobo.sync.queries import has_private_records
from gitobo.sync.remote import PushRefused, Remote
from gitobo.sync.target import SyncTarget
from gitobo.text import counted

T = TypeVar("T")

_TRIES = 40


@dataclass
class Transfer:
    """What was sent or received: the number of actions, and the paths of the records that changed."""

    actions: int = 0
    paths: set[str] = field(default_factory=set)

    @property
    def records(self) -> Counter[str]:
        return Counter(place[0] for path in sorted(self.paths) if (place := split_path(path)))


@dataclass
class SyncResult:
    received: Transfer = field(default_factory=Transfer)
    sent: Transfer = field(default_factory=Transfer)
    remote_has_state: bool = False
    # What we last saw on the remote, if it is there no longer.
    dropped: CommitId | None = None
    conflicts: list[Conflict] = field(default_factory=list)
    unmerged: list[str] = field(default_factory=list)
    # Other clones' purges that were applied to our history, and the user's refs that still hold the old one.
    followed: list[Marker] = field(default_factory=list)
    old_refs: list[str] = field(default_factory=list)
    # The purges whose text this clone could not read, since a purge of its own had replaced more.
    unread: list[Marker] = field(default_factory=list)


class ClaimResult(NamedTuple, Generic[T]):
    """The result of a claim.

    `offline` says why the remote could not be asked. `unmerged` says why our own ref does not have the claim
    although the remote has accepted it.
    """

    receipt: Receipt[T]
    offline: str | None = None
    unmerged: str | None = None


class _Fetched(NamedTuple):
    """The remote's tip as it is, the same with our purges applied, and our own tip after the merge."""

    tip: CommitId | None
    purged: CommitId | None
    ours: CommitId | None


def _attempts(remote: str) -> Iterator[None]:
    for attempt in range(_TRIES):
        yield
        time.sleep(random.uniform(0, min(0.05 * 2**attempt, 1)))
    raise Busy(f"Others kept pushing to {remote} first. Their work is merged here.", "Sync again.")


@dataclass
class Exchange:
    """Syncs with one remote, and makes the claims that this remote decides."""

    store: Store
    caller: Caller
    target: SyncTarget
    policy: LockPolicy
    # With a time limit on each git command, none of them prompts.
    timeout: float | None = None
    # The user has agreed to a purge that is unsigned, or that does not account for the remote's rewrite.
    accept_purge: bool = False
    _dry_run: bool = False

    @cached_property
    def rewriter(self) -> Rewriter:
        return Rewriter(self.store, self.caller, self.accept_purge)

    def _remote(self, pushing: bool) -> Remote:
        return Remote(self.store.repo, self.target.remote, self.target.ref, self.timeout, pushing)

    def dry_run(self, *, push: bool) -> SyncResult:
        """What `sync` would do. All that it fetches and merges goes into a folder that is then deleted."""
        with self.store.scratch() as scratch:
            return replace(self, store=scratch, _dry_run=True).sync(push=push)

    def sync(self, *, push: bool = True) -> SyncResult:
        """Fetch, merge and push. Without `push`, the result's `sent` is what a push would send."""
        outcome = SyncResult()
        with self.store.using("sync"):
            remote = self._remote(push)
            try:
                for _ in _attempts(remote.name):
                    fetched = self._receive(remote, outcome, may_stay_apart=True)
                    outcome.sent = self._flow(Transfer(), fetched.purged, fetched.ours, fetched.ours)
                    if not (push and fetched.ours) or fetched.ours == fetched.tip:
                        break
                    self._keep_private_records()
                    if self._dry_run:
                        break
                    if self._push(remote, fetched.ours, fetched):
                        remote.remember(fetched.ours)
                        break
            except Unreachable as error:
                received = counted(outcome.received.actions, "change")
                so_far = (
                    f"Received {received} before that." if outcome.received.actions else "Nothing is lost."
                )
                raise type(error)(f"{error.message} {so_far}", error.hint, error.tool_hint) from error
        return outcome

    def follow_purges(self) -> None:
        """Merge the remote's state if it has a purge that we lack.

        This must come before a purge of our own, which could remove the text that the other one looks for.
        """
        with self.store.using("sync"), suppress(Unreachable):
            repo, remote = self.store.repo, self._remote(pushing=True)
            if markers_at(repo, remote.fetch()).keys() - markers_at(repo, self.store.ref.read()).keys():
                self._receive(remote, SyncResult())

    def has_older_copy(self) -> bool:
        """Whether the remote still has the ref that the state was on before it moved to a branch."""
        with suppress(Unreachable):
            return bool(
                self.target.branch
                and replace(self, target=self.target._replace(branch=""))._remote(True).tip()
            )
        return False

    def _receive(self, remote: Remote, outcome: SyncResult, *, may_stay_apart: bool = False) -> _Fetched:
        """Fetch, and bring the remote's tip into our ref."""
        repo = self.store.repo
        seen = tracking.last_seen(repo, remote.name)  # before the fetch: another sync may see something newer
        try:
            tip, ours = remote.fetch(), self.store.ref.read()
        finally:
            self._clean_up(outcome)  # only now, since the old tracking ref tells git what we have
        aligned = self.rewriter.align(ours, tip)
        theirs, outcome.remote_has_state = aligned.theirs, tip is not None
        had = [self.rewriter.new_id(seen)] if seen else []
        if seen and ours and aligned.followed:  # what we saw there may be a merge that we never needed
            had = [self.rewriter.new_id(each) for each in ancestry.merge_bases(repo, ours, seen)]
        is_dropped = not all(ancestry.is_ancestor(repo, each, theirs) for each in had)
        if aligned.followed and not self.accept_purge:
            require_accounted_for(repo, aligned, remote.name, is_dropped)
        outcome.dropped = seen if is_dropped else outcome.dropped
        if may_stay_apart and aligned == (ours, tip, ()) and self._is_level(ours, tip):
            ours = tip
        else:
            ours = self._join(ours, tip, aligned, outcome)
        # If the remote has dropped commits, keep the old tracking ref until a push has restored them.
        if theirs and not self._dry_run and not (is_dropped and remote.pushing):
            remote.remember(theirs)
        return _Fetched(tip, theirs, ours)

    def _is_level(self, ours: CommitId | None, theirs: CommitId | None) -> bool:
        """Whether the tips differ only in merge commits, and some remote already has ours.

        Merging them would then add nothing, and would leave that remote a commit behind.
        """
        repo = self.store.repo
        return bool(
            ours
            and theirs
            and differ_only_in_merges(repo, ours, theirs)
            and ours in tracking.remote_tips(repo).values()
        )

    def _join(
        self, ours: CommitId | None, tip: CommitId | None, aligned: AlignedTips, outcome: SyncResult
    ) -> CommitId | None:
        """Merge a commit into our ref, and return our new tip. If writers have gone on, merge again."""
        store, repo = self.store, self.store.repo
        merged = self._merge(aligned)

        def onto(latest: CommitId | None) -> CommitId | None:
            nonlocal ours, aligned, merged
            if latest != ours:
                ours, aligned = latest, self.rewriter.align(latest, tip)
                merged = self._merge(aligned)
            self.rewriter.announce()
            # A plain `git fetch` may have brought old commits that our own history never had.
            if any(
                not each.follows for each in (aligned.followed if ours else markers_at(repo, tip).values())
            ):
                cleanup.announce(repo)
            return merged.commit

        if merged.commit != ours and not self._dry_run:
            store.advance(onto, self.policy)
            self._clean_up(outcome)
        self._flow(outcome.received, aligned.ours, aligned.theirs, merged.commit)
        outcome.conflicts += merged.conflicts
        outcome.unmerged += merged.unmerged
        if ours and self.rewriter.new_id(ours) != ours:
            outcome.followed += aligned.followed
        outcome.unread += filter(self.rewriter.could_not_read, aligned.followed)
        return merged.commit

    def _merge(self, aligned: AlignedTips) -> Merged:
        with progress.stage("Merging"):
            return merge(self.store, self.caller, aligned.ours, aligned.theirs, self.target.remote)

    def _flow(
        self, flow: Transfer, old: CommitId | None, source: CommitId | None, new: CommitId | None
    ) -> Transfer:
        """Add the actions that `source` has beyond `old`, and the records in which `new` differs from it."""
        repo = self.store.repo
        changes = repo.objects.diff(repo.objects.tree_of(old), repo.objects.tree_of(new))
        flow.actions += ancestry.count_between(repo, old, source)
        flow.paths.update(change.path for change in changes)
        return flow

    def _clean_up(self, outcome: SyncResult) -> None:
        if not self._dry_run:
            outcome.old_refs += cleanup.finish(self.store, self.target.branch)

    def _keep_private_records(self, change: Callable[[Transaction], object] = lambda tx: None) -> None:
        """Raise if the state or this change has private records, and this remote may not receive them."""

        def has_any(tx: Transaction) -> bool:
            change(tx)
            staged: list[Session | Item | Ticket] = [
                *tx.staged(Session),
                *tx.staged(Item),
                *tx.staged(Ticket),
            ]
            return has_private_records(tx) or any(record.private for record in staged)

        refusal = refusal_of_private(self.store.repo, self.target.remote, may_choose=self.caller.via == "cli")
        if refusal and self.store.write(self.caller, has_any, dry_run=True).value:
            raise refusal

    def _push(self, remote: Remote, commit: CommitId, fetched: _Fetched) -> bool:
        """Push a commit. False if someone else pushed first.

        The push is forced only if the remote still holds purged text.
        """
        cancellation.check()
        if fetched.purged == fetched.tip:
            return remote.push(commit)
        if is_pushed := remote.push(commit, replacing=fetched.tip):
            cleanup.announce(self.store.repo)  # git may have moved a tracking branch
            self._clean_up(SyncResult())
        return is_pushed

    def claim(self, change: Callable[[Transaction], T]) -> ClaimResult[T]:
        """Make a write that counts only if the remote accepts its push.

        If the remote cannot be reached, the write is made locally.
        """
        in_doubt = False
        try:
            for _ in _attempts(self.target.remote):
                with self.store.using("sync"):
                    remote = self._remote(pushing=True)
                    fetched = self._receive(remote, SyncResult())
                    receipt = self.store.prepare(self.caller, change)
                    if receipt.commit is None:
                        return ClaimResult(receipt)
                    self._keep_private_records(change)
                    in_doubt = True
                    if self._push_claim(remote, receipt.commit, fetched):
                        return ClaimResult(receipt, unmerged=self._keep_claim(remote, receipt.commit))
                    in_doubt = False
        except Unreachable as error:
            try:
                receipt = self.store.write(replace(self.caller, offline=True), change, self.policy)
            except OboeError as refusal:
                if in_doubt and not isinstance(error, PushRefused):
                    doubt = f"{error.message} The claim may have reached it all the same."
                    raise Unreachable(f"{refusal.message} {doubt}", "Run `git oboe sync` to see.") from error
                raise
            return ClaimResult(receipt, offline=error.message)
        raise AssertionError("the attempts end by raising")

    def _push_claim(self, remote: Remote, commit: CommitId, fetched: _Fetched) -> bool:
        """Push a claim. If git reports a failure, fetch to see whether the push arrived all the same."""
        try:
            return self._push(remote, commit, fetched) or self._has_arrived(remote, commit)
        except Unreachable:
            with suppress(Unreachable):
                if self._has_arrived(remote, commit):
                    return True
            raise

    def _has_arrived(self, remote: Remote, commit: CommitId) -> bool:
        return ancestry.is_ancestor(self.store.repo, commit, remote.fetch())

    def _keep_claim(self, remote: Remote, commit: CommitId) -> str | None:
        """Merge a claim that the remote has accepted into our ref.

        Returns the error message if that fails.
        """
        try:
            ours = self.store.ref.read()
            aligned = self.rewriter.align(ours, commit)
            self._join(ours, commit, aligned, SyncResult())
            remote.remember(aligned.theirs or commit)
        except (OboeError, OSError) as error:
            return str(error).removesuffix(" Nothing was changed.")
        return None
