"""Finds the sign-offs that approve a revert commit.

A revert is made for no item or ticket, and it can undo a fix. So what approves it is a sign-off of its diff.
"""

from contextlib import suppress
from datetime import datetime

from gitobo.errors import Refused
from gitobo.gate.commit_range import CommitRange
from gitobo.gate.rules import Rules
from gitobo.git.ranges import Graph, Node
from gitobo.signoff.coverage import Judge, JudgedSignoff
from gitobo.store import Snapshot


def signoffs_of(
    code: Graph,
    view: Snapshot,
    rules: Rules,
    commit_range: CommitRange,
    revert: Node,
    landed_at: datetime | None,
) -> list[JudgedSignoff]:
    """The sign-offs of the whole range, or of only the part that brought the revert, as in a merge queue."""
    judge = Judge(code, view, rules.policy.asking_for_signoffs(), rules.signers, landed_at)
    base, head = commit_range.base.commit, commit_range.head.commit
    arrival = code.arrival(revert.id, head)
    for ends in dict.fromkeys([(base, head), *((parent, arrival.id) for parent in arrival.parents[:1])]):
        with suppress(Refused):
            coverage = judge.coverage(*ends)
            if coverage.is_covered and coverage.approvals:
                return coverage.approvals
    return []
