"""What the pages of sign-offs show, and the verdicts on code that a person can give there."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from gitobo.errors import Refused
from gitobo.gate.commit_range import default_base
from gitobo.gate.document import Report, ReportedSignoff
from gitobo.gate.rules import Rules
from gitobo.gate.signoffs import reported_signoff
from gitobo.git.ranges import Graph
from gitobo.signoff import queries, wording
from gitobo.signoff.coverage import JudgedSignoff, Landing, approvers_among
from gitobo.signoff.display import FileDiff
from gitobo.signoff.record import Signoff, Verdict
from gitobo.signoff.verdicts import identity_of
from gitobo.store import Snapshot
from gitobo.text import listed
from gitobo.tools.arguments import Arguments
from gitobo.tools.context import Context
from gitobo.tools.internal import signoffs
from gitobo.tools.internal.pages.common import Summary, page
from gitobo.tools.internal.pages.paging import PAGE_SIZE, ListPage, PageQuery
from gitobo.tools.internal.pages.verdicts import VerdictReply
from gitobo.tools.system_text import SystemText

# A browser is slow with more. A diff that is cut short cannot be signed off on the page.
MOST_LINES = 20_000


class PastVerdict(NamedTuple):
    """`range` leads to its diff, and is None if this clone lacks the commits."""

    verdict: ReportedSignoff
    branch: str
    files: int
    range: str | None


@dataclass(frozen=True)
class SignoffsPage:
    asked: list[signoffs.PendingRequest]
    # The ranges of the local branches that the default branch has not merged.
    ranges: list[str]
    page: ListPage[PastVerdict]


def overview(context: Context, query: PageQuery) -> tuple[SignoffsPage, Summary]:
    repo = context.store().repo

    def look(view: Snapshot, query: PageQuery) -> SignoffsPage:
        code = Graph(repo)
        base = default_base(code)
        signers = Rules(code, base).signers

        def past(signoff: Signoff) -> PastVerdict:
            ends = signoff.base, signoff.head
            return PastVerdict(
                reported_signoff(JudgedSignoff(signoff, identity_of(signoff, signers))),
                signoff.branch or signoff.head[:10],
                len(signoff.files),
                "..".join(end[:12] for end in ends) if all(map(code.known, ends)) else None,
            )

        branches = code.unmerged_branches(base.commit, PAGE_SIZE) if base else []
        return SignoffsPage(
            signoffs.pending_requests(repo, view),
            [f"{base.name}..{branch}" for branch in branches if base],
            query.paged(map(past, queries.newest_first(view, query.offset))),
        )

    return page(look)(context, query)


class Cover(NamedTuple):
    """What covers one file, or what it lacks."""

    status: Literal["covered", "uncovered", "exempt"]
    text: str


def _covers(landing: Landing) -> dict[str, Cover]:
    policy, covers = landing.diff.policy, {}
    lacking = {each.path: each for each in landing.uncovered}
    for path in landing.diff.changes:
        needs = policy.requirement(path)
        if path in lacking:
            covers[path] = Cover("uncovered", f"Needs {wording.who_may(policy, lacking[path])}")
        elif policy.exempts(path) or not needs.number:
            covers[path] = Cover("exempt", "Needs no sign-off")
        elif landing.override:
            covers[path] = Cover("covered", f"Overridden by {landing.override.identity.name}")
        else:
            covers[path] = Cover(
                "covered", f"Signed off by {listed(approvers_among(landing.approvals, needs))}"
            )
    return covers


def _first_lines(files: Iterable[FileDiff]) -> tuple[list[FileDiff], bool]:
    """As much as fits a page, and whether that is all."""
    kept, room = [], MOST_LINES
    for each in files:
        kept.append(each._replace(lines=each.lines[:room]))
        if (room := room - len(each.lines)) < 0:
            return kept, False
    return kept, True


@dataclass(frozen=True)
class DiffPage:
    shown: signoffs.ShownDiff
    covers: dict[str, Cover]
    is_complete: bool
    # Whether the reader has signed off an earlier version, so that "what is new" differs from the whole.
    has_baseline: bool
    can_withdraw: bool
    needs_signature: bool
    command: str
    digest: str
    report: Report


def diff(context: Context, query: PageQuery) -> tuple[DiffPage, Summary]:
    repo = context.store().repo
    wants_whole = query.choice(("new", "whole"), "new") == "whole"
    report = signoffs.work_named(context, query.q)

    def look(view: Snapshot, query: PageQuery) -> DiffPage:
        with signoffs.open_range(repo, view, query.q) as found:
            review = signoffs.review_of(repo, view, found)
            has_baseline = review.baseline is not None and not review.diff.is_whole_of(review.baseline)
            is_whole = wants_whole or not has_baseline
            files, is_complete = _first_lines(review.whole() if is_whole else review.what_is_new())
            return DiffPage(
                signoffs.shown(found, review, files, is_whole),
                _covers(review.landing),
                is_complete,
                has_baseline,
                bool(review.follows("withdrawn")),
                found.judge.policy.code_approval == "signed",
                found.command,
                review.digest,
                report,
            )

    return page(look)(context, query)


class CodeVerdict(Arguments):
    range: SystemText
    digest: str
    answer: Literal["approved", "rejected", "withdrawn"]
    note: str = ""


def give_verdict(context: Context, given: CodeVerdict) -> VerdictReply:
    verdict: Verdict = given.answer
    prepared = signoffs.prepare(context, given.range, verdict, given.note if verdict == "rejected" else "")
    if prepared.digest != given.digest:
        raise Refused(
            "The branch or its verdicts changed while it was being read, so nothing was recorded.",
            "Read it again.",
        )
    given_reply = signoffs.record(context, prepared)
    reply: VerdictReply = {"message": given_reply["signoff"]["message"]}
    if "redacted" in given_reply:
        reply["redacted"] = given_reply["redacted"]
    return reply
