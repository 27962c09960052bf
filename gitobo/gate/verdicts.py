"""Verifies the approval of an item or a ticket: its signature, its digest, and that it was not revoked.

The channel that a record stores is only a claim until it has been checked here.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from gitobo.board.ticket import Review, Ticket
from gitobo.gate import queries
from gitobo.gate.sources import Sources
from gitobo.git.ranges import Graph
from gitobo.ids import CommitId
from gitobo.links.linking import Work
from gitobo.policy import LEVELS, Level, is_a_persons, strength
from gitobo.sessions.models import Item
from gitobo.signing.seals import signer
from gitobo.signing.signers import Signers
from gitobo.store import Damaged, Seal, Snapshot
from gitobo.times import sortable


@dataclass(frozen=True)
class Verdict:
    """The verdict on an item or a ticket, and the level that it `counts_as` once it has been verified.

    `status` is approved, unreviewed, denied, stale or void. `doubt` says why it counts for less than its
    channel claims.
    """

    status: str = "unreviewed"
    by: str | None = None
    at: str | None = None
    channel: str | None = None
    note: str | None = None
    digest: str = ""
    signature: str | None = None
    self_reviewed: bool = False
    counts_as: Level = "none"
    signer: str | None = None
    doubt: str | None = None


class WorkChange(NamedTuple):
    """One commit's change to a record. A side that is absent or damaged is None."""

    commit: CommitId
    at: str
    who: str
    old: Work | None
    new: Work | None


def versions(view: Snapshot, work: Work) -> Iterator[WorkChange]:
    """Each commit's change to an item or a ticket, parents first."""

    def read(blob: str | None) -> Work | None:
        with suppress(Damaged):
            return view.version(type(work), work.key, blob) if blob else None
        return None

    for commit, at, who, old, new in queries.changes_of(view, work.folder, work.key):
        yield WorkChange(commit, at, who, read(old), read(new))


def stored_verdict(work: Work | None) -> Verdict:
    """The verdict as the record stores it, not yet verified."""
    if isinstance(work, Item):
        if (given := work.approval) is None:
            return Verdict()
        return Verdict(
            given.status, given.by, given.at, given.channel, given.note, given.digest, given.signature
        )
    if work is None or (review := work.latest_review) is None:
        return Verdict()
    return _of_review(work, review)


def _of_review(ticket: Ticket, review: Review) -> Verdict:
    """The verdict of a ticket's review.

    A rejection lasts until the next review, even after a new submission.
    """
    return Verdict(
        "denied" if review.verdict == "rejected" else "approved",
        *(review.by, review.at, review.channel, review.notes or None, review.digest, review.signature),
        self_reviewed=ticket.is_self_review(review),
    )


def digest_of(work: Work) -> str:
    return work.digest if isinstance(work, Item) else work.digest(work.latest_submission)


@dataclass(frozen=True)
class ApprovalVerifier:
    code: Graph
    sources: Sources
    signers: Signers | None

    def verdict(self, work: Work) -> Verdict:
        verdict = stored_verdict(work)
        if verdict.status != "approved":
            return verdict
        if verdict.digest != digest_of(work):
            return replace(verdict, status="stale")
        if not self.sources.is_ours(work.key):
            # Even a listed key's signature: it names no repository, so it may be copied from another.
            return replace(verdict, counts_as="any", doubt="it is recorded only in the fork")
        if verdict.channel != "signed":
            return replace(verdict, counts_as="human" if is_a_persons(verdict.channel or "") else "any")
        if self._was_revoked(work, verdict):
            return replace(verdict, status="void")
        seal = Seal(work.key, digest_of(work), "approved", verdict.at or "", verdict.signature or "")
        if self.signers and (name := signer(seal, self.signers)):
            return replace(verdict, counts_as="signed", signer=name)
        if signer(seal, None) is None:
            return replace(verdict, counts_as="any", doubt="its signature is not for this record and text")
        if self.signers is None:
            return replace(verdict, counts_as="human", doubt="the base branch lists no signers")
        return replace(verdict, counts_as="any", doubt="its key is not among the base branch's signers")

    def standing_refusal(self, work: Work, verdict: Verdict) -> Verdict | None:
        """The denial or rejection of this work that no verdict of the same strength has answered.

        `verdict` is its present one. Anyone may replace a verdict, so that alone would let an agent erase
        a person's.
        """
        if verdict.status == "denied":
            return verdict
        if isinstance(work, Ticket):
            return self._standing_rejection(work, verdict)
        denial = None
        for version in versions(self.sources.ours, work):
            given = stored_verdict(version.new)
            if denial is None or strength(given.channel or "") >= strength(denial.channel or ""):
                denial = given if given.status == "denied" else None
        return denial

    def _standing_rejection(self, ticket: Ticket, verdict: Verdict) -> Verdict | None:
        """An undo takes a rejection back, unless it is signed."""
        rounds = [review.id for review in ticket.reviews]
        reviews = ticket.reviews[: rounds.index(ticket.review) + 1] if ticket.review in rounds else []
        for version in versions(self.sources.ours, ticket):
            if isinstance(version.new, Ticket):
                reviews += [review for review in version.new.reviews if review.channel == "signed"]
        answer = LEVELS.index(verdict.counts_as) if verdict.status == "approved" else 0
        stronger = [
            each for each in reviews if each.verdict == "rejected" and strength(each.channel) > answer
        ]
        return _of_review(ticket, max(stronger, key=lambda each: sortable(each.at))) if stronger else None

    def _was_revoked(self, work: Work, verdict: Verdict) -> bool:
        """Whether any commit denied or withdrew it later: by the clock, or by descent if a clock is wrong."""
        given = sortable(verdict.at)
        holders: list[CommitId] = []
        for version in versions(self.sources.ours, work):
            old, new = stored_verdict(version.old), stored_verdict(version.new)
            if new.status == "approved":
                # By its time, because the same signature can be spelt in many ways.
                if new.at == verdict.at != old.at:
                    holders.append(version.commit)
            elif (
                (old.status, old.at) != (new.status, new.at)
                and (new.at or old.status == "approved")
                and (
                    (sortable(new.at) if new.at else version.at) >= given
                    or any(self.code.reaches(version.commit, holder) for holder in holders)
                )
            ):
                return True
        return False
