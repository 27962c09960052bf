"""Works out which files of a diff have the sign-offs that the policy requires, and which lack them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from gitobo.git.ranges import Graph, Node
from gitobo.ids import CommitId
from gitobo.policy import Policy, Requirement
from gitobo.signing.signers import Signers
from gitobo.signoff import queries
from gitobo.signoff.matching import Diff
from gitobo.signoff.record import Signoff
from gitobo.signoff.verdicts import Identity, Refusals, identity_of
from gitobo.store import Snapshot
from gitobo.text import one_line
from gitobo.times import end_of_second, sortable

# A longer range is judged only as a whole, since finding its landings takes a diff for each pair of commits.
LONGEST_QUEUE = 250


class JudgedSignoff(NamedTuple):
    """A sign-off with its verified identity. `doubt` says why it does not count, and is empty if it does."""

    signoff: Signoff
    identity: Identity
    doubt: str = ""


class UncoveredPath(NamedTuple):
    """A file that lacks sign-offs. `signed_by` names the accepted approvers that it has so far."""

    path: str
    needs: Requirement
    signed_by: tuple[str, ...]


@dataclass(frozen=True)
class Landing:
    """One diff that is judged as a whole: a pull request's, or that of one entry of a merge queue."""

    diff: Diff
    # The sign-offs and overrides of this whole diff, oldest first.
    verdicts: list[JudgedSignoff] = field(default_factory=list)
    # The rejections of this whole diff, and those that have voided one of `verdicts`.
    rejections: list[JudgedSignoff] = field(default_factory=list)

    def _counting(self, verdict: str) -> list[JudgedSignoff]:
        return [each for each in self.verdicts if not each.doubt and each.signoff.verdict == verdict]

    @property
    def approvals(self) -> list[JudgedSignoff]:
        return self._counting("approved")

    @property
    def override(self) -> JudgedSignoff | None:
        return next(iter(self._counting("overridden")), None)

    @property
    def standing_rejections(self) -> list[JudgedSignoff]:
        """Those that no later sign-off has answered."""
        answered = {key for each in self.verdicts if not each.doubt for key in each.signoff.follows}
        return [each for each in self.rejections if each.signoff.key not in answered]

    @cached_property
    def uncovered(self) -> list[UncoveredPath]:
        """The files that lack sign-offs. There are none if the diff has an override."""
        found = []
        for path in [] if self.override else self.diff.paths:
            needs = self.diff.policy.requirement(path)
            if len(names := approvers_among(self.approvals, needs)) < needs.number:
                found.append(UncoveredPath(path, needs, names))
        return found


def approvers_among(verdicts: Sequence[JudgedSignoff], needs: Requirement) -> tuple[str, ...]:
    """The distinct people whose sign-off a requirement accepts. One person may have several keys or names."""
    people: list[Identity] = []
    for _, identity, _ in verdicts:
        is_allowed = not needs.approvers or identity.is_among(needs.approvers)
        if is_allowed and not any(identity.is_among(other.names) for other in people):
            people.append(identity)
    return tuple(person.name for person in people)


@dataclass(frozen=True)
class Coverage:
    """The landings of a range. An ordinary branch is one."""

    landings: list[Landing]

    @property
    def is_covered(self) -> bool:
        return not any(landing.uncovered for landing in self.landings)

    @property
    def approvals(self) -> list[JudgedSignoff]:
        return [each for landing in self.landings for each in landing.approvals]

    @property
    def overrides(self) -> list[JudgedSignoff]:
        return [landing.override for landing in self.landings if landing.override]


@dataclass(frozen=True)
class Judge:
    """Judges ranges by the sign-off rules of a policy.

    To judge many ranges, pass the same `code` and `view`, which cache what they have read.

    Give `landed_at` for a change that has landed. Later verdicts are then ignored, and the committer, who is
    whoever landed the change, does not count as one of its authors.
    """

    code: Graph
    view: Snapshot
    policy: Policy
    signers: Signers | None
    landed_at: datetime | None = None

    def coverage(self, base: CommitId, head: CommitId) -> Coverage:
        """The sign-offs that cover a range. Raises OboeError if it has no single diff or lacks an object."""
        with self.code.explaining_missing(base, head):
            whole = self.landing(base, head)
            if whole.uncovered and not whole.standing_rejections:
                return Coverage(self._queue(base, head, whole) or [whole])
            # Where code needs no sign-off, one entry of a queue may still have an override of its own.
            if self.policy.code_approval == "none" and not whole.override and queries.has_override(self.view):
                queue = Coverage(self._queue(base, head, whole) or [])
                return queue if queue.overrides else Coverage([whole])
            return Coverage([whole])

    def diff(self, base: CommitId, head: CommitId) -> Diff:
        return Diff(self.code, self.policy, base, head)

    def landing(self, base: CommitId, head: CommitId) -> Landing:
        """The range as one whole."""
        diff = self.diff(base, head)
        if not diff.changes:
            return Landing(diff)
        refusals = Refusals.of(self.view)
        rejections = {
            each.key: each
            for fingerprints, each in refusals.rejections
            if diff.fingerprints <= fingerprints and self._is_given(each) and diff.is_whole_of(each)
        }
        verdicts = [
            self.judged(diff, each, list(rejections.values()))
            for each in list(queries.with_fingerprints(self.view, diff.fingerprints))
            if each.accepts and self._is_given(each) and diff.is_whole_of(each)
        ]
        for each in verdicts:
            rejections |= {r.key: r for r in self._voiding(each.signoff) if r.verdict == "rejected"}
        return Landing(
            diff,
            verdicts,
            [JudgedSignoff(each, identity_of(each, self.signers)) for each in rejections.values()],
        )

    def judged(self, diff: Diff, signoff: Signoff, rejections: Sequence[Signoff] = ()) -> JudgedSignoff:
        """Whether a sign-off counts for the files that it shares with a diff. `rejections` are the diff's."""
        identity = identity_of(signoff, self.signers)
        return JudgedSignoff(signoff, identity, next(self._doubts(diff, signoff, identity, rejections), ""))

    def is_void(self, signoff: Signoff) -> bool:
        return bool(self._voiding(signoff))

    def _is_given(self, signoff: Signoff) -> bool:
        return self.landed_at is None or sortable(signoff.at) <= end_of_second(self.landed_at)

    def _voiding(self, signoff: Signoff) -> list[Signoff]:
        return [each for each in Refusals.of(self.view).voiding.get(signoff.key, []) if self._is_given(each)]

    def _doubts(
        self, diff: Diff, signoff: Signoff, identity: Identity, rejections: Sequence[Signoff]
    ) -> Iterator[str]:
        for refusal in self._voiding(signoff):
            yield f"it was {'withdrawn' if refusal.verdict == 'withdrawn' else 'voided by a later rejection'}"
        for rejection in rejections:
            if rejection.key not in signoff.follows:
                yield f"it was given in a clone that lacked the rejection by {one_line(rejection.email, 60)}"
        yield from self.doubts_on_person(diff, signoff.verdict, identity)
        if not signoff.has_its_reason:
            yield "its reason has been changed or purged"
        if not diff.starts_on_base(signoff):
            yield f"it was given on top of {signoff.merge_base[:10]}, which is not on the base branch"
        if diff.has_spent(signoff, diff.bound_paths):
            yield "its change has landed once already"

    def doubts_on_person(self, diff: Diff, verdict: str, identity: Identity) -> Iterator[str]:
        """Why the policy would not take this verdict on the diff from this person."""
        needs_key = verdict == "overridden" or self.policy.code_approval == "signed"
        if identity.counts_as == "any" or (needs_key and identity.counts_as != "signed"):
            yield identity.doubt
        if verdict == "overridden":
            if not identity.is_among(self.policy.override):
                yield f"the policy does not name {one_line(identity.name, 60)} under override"
        elif not self.policy.self_approval and self._has_written(diff, identity):
            yield f"{one_line(identity.name, 60)} wrote or committed some of it, and self_approval is false"

    def _has_written(self, diff: Diff, identity: Identity) -> bool:
        """Whether this person is an author of the diff.

        A clean merge does not count, so whoever merges the base into a branch can still approve it.
        """
        return any(
            any(map(identity.could_be, [commit.email, *([] if self.landed_at else [commit.committer_email])]))
            and (not commit.is_merge or self.code.changes(commit))
            for commit in diff.commits
        )

    def _queue(self, base: CommitId, head: CommitId, whole: Landing) -> list[Landing] | None:
        """The range divided into the entries of a merge queue, if it can be read that way.

        Several changes may land together if each of them could land by itself, one after the other.
        """
        chain = self._first_parents(base, head)
        if len(chain) > 1 and all(commit.is_merge for commit in chain[1:]):
            return [self._merge(parent.id, commit) for parent, commit in pairwise(chain)]
        # By position in the chain: covered landings that lead there from the base.
        reached: dict[int, list[Landing]] = {0: []}
        pending = [(0, 1)] if len(chain) > 2 else []
        while pending:
            start, end = pending.pop()
            if end == len(chain):
                continue
            is_one_commit = end == start + 1
            if (start, end) == (0, len(chain) - 1):
                landing = whole
            elif is_one_commit and chain[end].is_merge:
                landing = self._merge(chain[start].id, chain[end])
            else:
                landing = self.landing(chain[start].id, chain[end].id)
            # A commit that changes only exempt paths can be left out of whatever follows it.
            if landing.diff.paths or not is_one_commit:
                pending.append((start, end + 1))
            if not landing.uncovered and end not in reached:
                reached[end] = [*reached[start], landing]
                if end == len(chain) - 1:
                    return reached[end]
                pending.append((end, end + 1))
        return None

    def _merge(self, parent: CommitId, merge: Node) -> Landing:
        """A merge that adds nothing of its own is covered if the branch that it merges is."""
        landing = self.landing(parent, merge.id)
        if landing.uncovered and not landing.standing_rejections and len(merge.parents) == 2:
            merged = merge.parents[1]
            if len(self.code.merge_bases(parent, merged)) == 1 and not self.code.changes(merge):
                branch = self.landing(parent, merged)
                # What a merge changes is not always what its branch did: git follows the base's renames.
                if not branch.uncovered and self._needs(landing) <= self._needs(branch):
                    return branch
        return landing

    def _needs(self, landing: Landing) -> set[Requirement]:
        return {self.policy.requirement(path) for path in landing.diff.paths}

    def _first_parents(self, base: CommitId, head: CommitId) -> list[Node]:
        """From `base` to `head`, both included. Empty unless first parents lead from one to the other."""
        chain = [self.code.commit(head)]
        while chain[-1].id != base:
            if len(chain) > LONGEST_QUEUE or not chain[-1].parents:
                return []
            chain.append(self.code.commit(chain[-1].parents[0]))
        return chain[::-1]
