"""The part of `check` that requires sign-offs on a range's diff, and that applies overrides."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from gitobo.errors import Refused
from gitobo.gate.checks import LinkedWork, Problem
from gitobo.gate.commit_range import CommitRange
from gitobo.gate.document import ReportedLanding, ReportedSignoff, UncoveredFile
from gitobo.gate.rules import Rules
from gitobo.git.ranges import Graph
from gitobo.ids import Key
from gitobo.signoff import wording
from gitobo.signoff.coverage import Coverage, Judge, JudgedSignoff, Landing, approvers_among
from gitobo.signoff.earlier import earlier_rejections, earlier_signoffs
from gitobo.signoff.requests import signoff_command
from gitobo.signoff.verdicts import Refusals
from gitobo.store import Snapshot
from gitobo.text import counted, listed

# An override waives what is asked of people. It cannot make up for a check that could not be carried out.
_NEVER_WAIVED = ("shallow", "no_state", "bad_policy", "bad_signers")
# A team that asks only for sign-offs need keep no items, so a commit that names none is not worth a warning.
_ABOUT_NAMING_WORK = ("unlinked", "merge_changes", "revert")
# The JSON names every file.
_MOST_NAMED = 100


@dataclass
class CodeCheck:
    """The sign-offs of one range. `coverage` is None if the range has no one diff."""

    judge: Judge
    commit_range: CommitRange
    coverage: Coverage | None = None
    problems: list[Problem] = field(default_factory=list)

    @property
    def landings(self) -> list[Landing]:
        return [each for each in self.coverage.landings if each.diff.changes] if self.coverage else []

    @property
    def is_overridden(self) -> bool:
        return bool(self.landings) and all(landing.override for landing in self.landings)

    def applied_to(self, others: list[Problem], work: Mapping[Key, LinkedWork]) -> list[Problem]:
        """All the problems of the range, given those that the other checks have found in it and its work."""
        if self.judge.policy.approval == "none" and self.judge.policy.code_approval != "none":
            others = [each for each in others if each.level == "error" or each.code not in _ABOUT_NAMING_WORK]
        overridden = {commit.id for each in self.landings if each.override for commit in each.diff.commits}

        def is_waived(problem: Problem) -> bool:
            """In a merge queue, an override is for its own entry and not for those beside it."""
            commits = {problem.commit} if problem.commit else set()
            if not commits and problem.work and problem.work in work:
                commits = set(work[problem.work].commits)
            is_covered = self.is_overridden or (bool(commits) and commits <= overridden)
            return is_covered and problem.code not in _NEVER_WAIVED

        return self.problems + [
            replace(each, level="warning") if is_waived(each) else each for each in others
        ]

    @property
    def summary(self) -> str:
        """For a check that passes. Empty if the code needed no sign-off and has no override."""
        if not self.coverage:
            return ""
        if overrides := self.coverage.overrides:
            return f"{listed(dict.fromkeys(each.identity.name for each in overrides))} overrode the policy."
        policy = self.judge.policy
        paths = {
            path for each in self.landings for path in each.diff.paths if policy.requirement(path).number
        }
        names = listed(dict.fromkeys(each.identity.name for each in self.coverage.approvals))
        return f"{names} signed off the changes to {counted(len(paths), 'file')}." if paths else ""

    def _command(self, landing: Landing) -> str:
        base, head = self.commit_range.base, self.commit_range.head
        diff = landing.diff
        return signoff_command(
            base.name if diff.base == base.commit else diff.base[:12],
            head.name if diff.head == head.commit else diff.head[:12],
        )

    def find_problems(self, landing: Landing) -> Iterator[Problem]:
        if landing.override:
            yield Problem("warning", "overridden", wording.verdict_line(landing.override))
        for each in landing.standing_rejections:
            yield Problem("warning", "code_rejected", wording.verdict_line(each))
        if landing.uncovered:
            for each in landing.verdicts:
                if each.doubt:
                    yield Problem("warning", "signoff_void", wording.verdict_line(each))
            yield from self._uncovered(landing)

    def _uncovered(self, landing: Landing) -> Iterator[Problem]:
        diff, policy = landing.diff, self.judge.policy
        branch = self.judge.code.branch_named(self.commit_range.head.name)
        earlier = []
        if not self.judge.landed_at:  # an audit of the past has no use for what could still be signed
            earlier = list(earlier_signoffs(self.judge, diff, branch))
            for rejection in earlier_rejections(self.judge, landing, branch):
                yield Problem("warning", "code_rejected", wording.earlier_verdict_line(rejection))
        hint = "An approver who has fetched the branch runs this, then syncs:"
        for group in wording.by_requirement(landing.uncovered):
            needs = group[0].needs
            lacking = f"needs {wording.who_may(policy, group[0])}"
            new = []
            for path in (each.path for each in group):
                as_signed = [each.judged for each in earlier if path in each.unchanged]
                if len(approvers_among([*landing.approvals, *as_signed], needs)) < needs.number:
                    new.append(path)
            if new:
                about = f"{counted(len(new), 'file')} {'is' if len(new) == 1 else 'are'} not signed off"
                since = " Other files are as they were signed off." if len(new) < len(group) else ""
                message = f"The diff {lacking} for {listed(new, _MOST_NAMED)}.{since}"
            else:
                about = "A sign-off is out of date"
                dropped = dict.fromkeys(path for each in earlier[:1] for path in each.dropped)
                change = f"no longer changes {listed(dropped)}" if dropped else "has changed in other files"
                message = (
                    f"The diff {change}, so it {lacking} again for {listed((e.path for e in group), 5)}."
                )
            yield Problem("error", "uncovered", message, hint, self._command(landing), about)

    def reported(self) -> list[ReportedLanding]:
        return [
            {
                "base": landing.diff.base,
                "head": landing.diff.head,
                "files": len(landing.diff.changes),
                "status": _status(landing),
                "verdicts": [reported_signoff(each) for each in (*landing.verdicts, *landing.rejections)],
                "uncovered": uncovered_files(landing),
                "command": self._command(landing),
            }
            for landing in self.landings
            if landing.verdicts or landing.rejections or self.judge.policy.code_approval != "none"
        ]


def _status(landing: Landing) -> str:
    if landing.override:
        return "overridden"
    return "rejected" if landing.standing_rejections else "uncovered" if landing.uncovered else "covered"


def uncovered_files(landing: Landing) -> list[UncoveredFile]:
    return [
        {
            "path": path,
            "approvers": list(needs.approvers),
            "count": needs.number,
            "signed_by": list(signed_by),
        }
        for path, needs, signed_by in landing.uncovered
    ]


def reported_signoff(judged: JudgedSignoff) -> ReportedSignoff:
    signoff, identity, doubt = judged
    return {
        "key": signoff.key,
        "verdict": signoff.verdict,
        "by": identity.name,
        "at": signoff.at,
        "channel": signoff.channel,
        "counts_as": identity.counts_as,
        "reason": signoff.reason or None,
        "doubt": doubt or None,
        "message": wording.verdict_line(judged),
    }


def check_code(
    code: Graph, view: Snapshot, rules: Rules, commit_range: CommitRange, landed_at: datetime | None = None
) -> CodeCheck | None:
    """None if the policy neither asks for sign-offs nor allows overrides, and nobody rejected the diff."""
    policy = rules.policy
    is_asked = policy.code_approval != "none" or bool(policy.override)
    if not is_asked and not Refusals.of(view).rejections:
        return None
    check = CodeCheck(Judge(code, view, policy, rules.signers, landed_at), commit_range)
    try:
        check.coverage = check.judge.coverage(commit_range.base.commit, commit_range.head.commit)
    except Refused as error:
        if policy.code_approval != "none":
            check.problems.append(Problem("error", "merge_base", error.message, error.hint))
    for landing in check.landings:
        check.problems += check.find_problems(landing)
    return check if is_asked or check.problems else None
