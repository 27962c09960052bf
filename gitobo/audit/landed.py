"""`audit`: the changes that landed in a range, each with its verdict, work, agents and approvers."""

from collections import Counter
from dataclasses import dataclass
from typing import get_args

from gitobo.audit import people
from gitobo.audit.document import EXCEPTIONS, Audit, AuditedChange, AuditedWork, LandingOutcome, Verdict
from gitobo.audit.past.branch import Branch, Judgement
from gitobo.audit.past.changes import LandedChange
from gitobo.errors import NotFound, Refused
from gitobo.gate.checks import LinkedWork
from gitobo.gate.commit_range import UNSHALLOW, Revision, find_revision
from gitobo.gate.descriptions import rename_by_session, text_of
from gitobo.gate.evaluation import Evaluation
from gitobo.gate.report import verdict_of
from gitobo.gate.sources import Sources
from gitobo.git.code import SUBJECT_WIDTH
from gitobo.git.ranges import Graph
from gitobo.links.linking import kind_of
from gitobo.policy import path_matches
from gitobo.store import Snapshot, Store
from gitobo.text import one_line
from gitobo.times import stamp


@dataclass(frozen=True)
class Filters:
    """Times are stored times, and `until` is exclusive. Paths are patterns from the top of the repository."""

    since: str | None = None
    until: str | None = None
    paths: tuple[str, ...] = ()
    agent: str | None = None
    approver: str | None = None
    only_exceptions: bool = False

    def has_time(self, time: str) -> bool:
        return (self.since is None or time >= self.since) and (self.until is None or time < self.until)

    def has_path(self, paths: list[str]) -> bool:
        return any(path_matches(pattern, path) for pattern in self.paths for path in paths)

    def has_people(self, change: AuditedChange) -> bool:
        agents = [
            name for each in change["agents"] for name in (each["agent"], each["client"], each["model"])
        ]
        approvers = [*(each["name"] for each in change["approvers"]), *(o["by"] for o in change["overrides"])]
        return all(
            not wanted or wanted.casefold() in (name.casefold() for name in names if name)
            for wanted, names in ((self.agent, agents), (self.approver, approvers))
        )

    def shown(self) -> dict[str, str]:
        given = {"since": self.since, "until": self.until, "path": ", ".join(self.paths)}
        given |= {"agent": self.agent, "approver": self.approver}
        return {name: value for name, value in given.items() if value}


def audit(store: Store, today: Snapshot, given: str | None, filters: Filters) -> Audit:
    """Judge each change that landed in a range.

    `given` is as `git log` takes it: a branch, or START..BRANCH. By default, all of the default branch.
    """
    code = Graph(store.repo)
    if code.is_shallow:
        raise Refused("The clone is shallow, so its past cannot be audited.", f"Run `{UNSHALLOW}`.")
    branch, start, head = _find_range(store, today, code, given)
    with code.explaining_missing(branch.tip.commit):
        commits = code.first_parents(head.commit, start.commit if start else None)
        changes = branch.changes_with(
            [c for c in commits if filters.has_time(stamp(code.commit(c).committed))]
        )
        # A change that spans the edge of a period belongs to the period of its last commit.
        changes = [each for each in changes if filters.has_time(stamp(each.tip.committed))]
        changes = [each for each in changes if not filters.paths or filters.has_path(_paths(code, each))]
        with branch.judging(changes) as judgements:
            audited = [_audited(branch, judgement) for judgement in judgements]
    if any(each["code"] == "no_state" for change in audited for each in change["problems"]):
        raise NotFound(
            "This clone has no state, so no approval or sign-off can be found.",
            "Fetch it with `git oboe sync --fetch-only --remote origin`.",
        )
    audited = [each for each in reversed(audited) if filters.has_people(each)]
    rename_by_session(Sources(today), [work for change in audited for work in change["work"]])
    counts = Counter(each["verdict"] for each in audited)
    listed = [each for verdict in EXCEPTIONS for each in audited if each["verdict"] == verdict]
    listed += (each for each in audited if each["verdict"] not in EXCEPTIONS and not filters.only_exceptions)
    return {
        "range": f"{start.name}..{head.name}" if start else head.name,
        "head": head.commit,
        "state": today.commit,
        "filters": filters.shown(),
        "counts": {verdict: counts[verdict] for verdict in get_args(Verdict)},
        "changes": listed,
    }


def _find_range(
    store: Store, today: Snapshot, code: Graph, given: str | None
) -> tuple[Branch, Revision | None, Revision]:
    branch = Branch.default(store, today, code)
    if branch is None and not given:
        raise NotFound("There are no commits to audit.", "Fetch the branch, or name one.")
    start, dots, end = (given or "").replace("...", "..").rpartition("..")
    head = branch.tip if branch and not given else find_revision(code, end or "HEAD")
    # A tag on the default branch is judged as part of that, so that a verdict does not depend on the range.
    if branch is None or head.commit not in branch.places:
        branch = Branch(store, today, code, head)
    return branch, find_revision(code, start or "HEAD") if dots else None, head


def _paths(code: Graph, change: LandedChange) -> list[str]:
    return list(code.files.changes(code.commit(change.base).tree if change.base else None, change.tip.tree))


def outcome_of(judgement: Judgement) -> LandingOutcome:
    overrides = people.overrides_of(judgement.evaluation)
    # Where the policy asks for nothing, nearly every commit would get these warnings.
    routine = [] if overrides else ["unlinked", "merge_changes"]  # they may be what an override waived
    routine += [] if judgement.has_failed else ["no_state"]  # it may be why no sign-off was found
    problems = [
        each
        for each in sorted(judgement.evaluation.problems, key=lambda each: each.level)
        if each.code != "overridden" and (each.level == "error" or each.code not in routine)
    ]
    checked, summary = verdict_of(judgement.evaluation)
    verdict: Verdict = "unchecked" if checked == "unchecked" else "overridden" if overrides else "passed"
    if judgement.has_failed:
        verdict, summary = "failed", "It did not meet the policy."
    elif judgement.change.base is None:
        summary = "No policy came before the first commit."
    return {
        "commit": judgement.change.tip.id,
        "at": stamp(judgement.change.tip.committed),
        "judged_at": judgement.judged_at,
        "fast_forwarded": judgement.was_fast_forwarded,
        "verdict": verdict,
        "summary": summary,
        "problems": [
            {"level": each.level, "code": each.code, "about": each.about, "message": each.message}
            for each in problems
        ],
        "overrides": overrides,
    }


def _work(evaluation: Evaluation, linked: LinkedWork) -> AuditedWork:
    problem = evaluation.checks.approval_problem(linked)
    return {
        "kind": kind_of(linked.work),
        "key": linked.work.key,
        "name": evaluation.checks.name(linked.work),
        "title": text_of(evaluation.sources, linked.work).title,
        "problem": problem and problem.code,
    }


def _audited(branch: Branch, judgement: Judgement) -> AuditedChange:
    change, evaluation = judgement.change, judgement.evaluation
    policy = evaluation.rules.policy
    commits = branch.commits_in(change)
    written = [commit for commit in commits if not commit.is_merge] or commits
    verdicts = {each.work.key: each.verdict for each in evaluation.work_and_items}
    return {
        **outcome_of(judgement),
        "base": change.base,
        "commits": [commit.id for commit in commits],
        "subject": one_line(change.commits[0].subject, SUBJECT_WIDTH),
        "authors": list(dict.fromkeys(commit.author for commit in written)),
        "paths": _paths(branch.code, change),
        "policy": {"approval": policy.approval, "code_approval": policy.code_approval},
        "work": [_work(evaluation, linked) for linked in evaluation.work.values()],
        "agents": people.agents_of(Sources(branch.today), branch.trace(commits)),
        "approvers": [*people.code_approvers(evaluation), *people.work_approvers(verdicts.items())],
    }
