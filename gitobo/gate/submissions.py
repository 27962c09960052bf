"""Finds the commits that a ticket's submission covers, and those that were made after its review."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from gitobo.board.ticket import Submission, Ticket
from gitobo.gate import queries
from gitobo.gate.sources import Sources
from gitobo.git.ranges import Graph, Node
from gitobo.ids import CommitId
from gitobo.links import queries as link_queries
from gitobo.times import end_of_second, sortable


def commits_of(code: Graph, submission: Submission | None) -> list[Node]:
    """What its holder committed between the claim and the submission, as far as this clone has it."""
    last = code.known(CommitId(submission.commit)) if submission and submission.commit else None
    if submission is None or last is None:
        return []
    base = code.known(CommitId(submission.base)) if submission.base else None
    return [each for each in (code.between(base.id, last.id) if base else [last]) if not each.is_merge]


def tickets_by_commit(code: Graph, sources: Sources, commits: Sequence[Node]) -> dict[CommitId, list[Ticket]]:
    """The tickets that were submitted at one of these commits, under each commit of that submission."""
    found = defaultdict(list)
    for view, last in product(sources.views, commits):
        for key in queries.tickets_submitted_at(view, last.id):
            if ticket := sources.get(Ticket, key):
                for submission in (each for each in ticket.submissions if each.commit == last.id):
                    for commit in commits_of(code, submission):
                        found[commit.id].append(ticket)
    return found


def made_after_review(
    code: Graph, sources: Sources, ticket: Ticket, commits: Sequence[Node]
) -> list[CommitId]:
    """A ticket's commits that are newer than its approval, apart from rebases and squashes of older ones."""
    review, submission = ticket.latest_review, ticket.latest_submission
    if review is None or review.verdict != "approved":
        return []
    reviewed_at = sortable(review.at)
    newer = [each for each in commits if end_of_second(each.committed) > reviewed_at]
    if not newer:
        return []
    submitted = commits_of(code, submission)
    links = [
        link for link in sources.links(link_queries.of_work, ticket.key) if sortable(link.at) <= reviewed_at
    ]
    patches = code.patch_ids([*submitted, *newer])
    seen_patches = {link.patch_id for link in links} | {patches.get(each.id) for each in submitted}
    seen_files = {each for link in links for each in link.files.items()}
    seen_files.update(each for commit in submitted for each in code.changes(commit).items())
    return [
        each.id
        for each in newer
        if patches.get(each.id) not in seen_patches - {None}
        and not code.changes(each).items() <= seen_files
        and not (submission and submission.commit and code.reaches(CommitId(submission.commit), each.id))
    ]
