"""Finds the verdicts on earlier versions of a branch, to show a person what has changed since.

They do not cover the present diff.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gitobo.signoff import queries
from gitobo.signoff.coverage import Judge, JudgedSignoff, Landing
from gitobo.signoff.matching import Diff
from gitobo.signoff.record import Signoff
from gitobo.signoff.verdicts import identity_of

# Each costs a signature check and some merges.
MOST_COMPARED = 10


class EarlierSignoff(NamedTuple):
    """A sign-off that would count, but that the branch has changed since."""

    judged: JudgedSignoff
    unchanged: set[str]
    dropped: list[str]


def related(judge: Judge, diff: Diff, branch: str | None) -> list[Signoff]:
    """The verdicts that may be on this change as it is or once was: the most alike first, then the newest."""
    present = {file.fingerprint for file in diff.files.values()}
    found = [
        each
        for each in queries.near(judge.view, present, branch, [commit.id for commit in diff.commits])
        if not each.files.keys().isdisjoint(diff.changes)
    ]

    def rank(signoff: Signoff) -> tuple[int, str]:
        return len(present.intersection(f.fingerprint for f in signoff.signed_files.values())), signoff.at

    return sorted(found, key=rank, reverse=True)


def has_landed(diff: Diff, signoff: Signoff) -> bool:
    """Whether the change in a sign-off of another diff has landed, as far as this clone's blobs can show."""
    paths = [path for path in signoff.files if not diff.policy.exempts(path)]
    return diff.has_spent(signoff, paths)


def earlier_signoffs(judge: Judge, diff: Diff, branch: str | None) -> Iterator[EarlierSignoff]:
    approvals = (each for each in related(judge, diff, branch) if each.verdict == "approved")
    for signoff in islice(approvals, MOST_COMPARED):
        if not diff.is_whole_of(signoff) and not has_landed(diff, signoff):
            judged = judge.judged(diff, signoff)
            if not judged.doubt:
                yield EarlierSignoff(judged, diff.as_signed(signoff, diff.changes), diff.dropped(signoff))


def earlier_rejections(judge: Judge, landing: Landing, branch: str | None) -> list[JudgedSignoff]:
    """The rejections of earlier versions of a diff that no sign-off has followed, oldest first.

    Any new commit makes another diff, whose approver should still learn what a colleague objected to.
    """
    present, found = {each.signoff.key for each in landing.rejections}, []
    newest = sorted(related(judge, landing.diff, branch), key=lambda each: each.at, reverse=True)
    for signoff in islice(newest, MOST_COMPARED):
        if signoff.verdict == "rejected" and signoff.key not in present:
            found.append(JudgedSignoff(signoff, identity_of(signoff, judge.signers)))
        elif signoff.accepts and not judge.judged(landing.diff, signoff).doubt:
            break
    return [each for each in reversed(found) if not has_landed(landing.diff, each.signoff)]
