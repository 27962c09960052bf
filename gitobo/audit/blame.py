"""`blame`: the work, the agents and the approvers behind each run of lines in a file."""

from itertools import groupby
from typing import TypedDict

from gitobo.audit import people
from gitobo.audit.document import LandingOutcome
from gitobo.audit.lines import LineOrigin, LineOrigins
from gitobo.audit.past.branch import Branch
from gitobo.audit.why import BlamedCommit, blamed_commit
from gitobo.board.ticket import Ticket
from gitobo.gate.descriptions import NamedWork, name_of, rename_by_session
from gitobo.gate.evaluation import Evaluation
from gitobo.gate.sources import Sources
from gitobo.gate.tracing import WorkReference
from gitobo.git.code import BlamedLine, CommitReader
from gitobo.ids import Key
from gitobo.replies import Reply


class BlamedWork(NamedWork):
    """`title` is None if this clone lacks the record. `remark` says what was wrong with its approval."""

    title: str | None
    remark: str | None


class LineRun(TypedDict):
    """Lines `start` to `end`, from one commit and for the same work. `landed` is None until they land."""

    start: int
    end: int
    lines: list[str]
    commit: BlamedCommit | None
    work: list[BlamedWork]
    agents: list[people.CommitAgent]
    approvers: list[people.Approver]
    landed: LandingOutcome | None


class Blame(Reply):
    file: str
    runs: list[LineRun]


def blame(branch: Branch, files: CommitReader, path: str, span: tuple[int, int] | None = None) -> Blame:
    lines = files.blame(path, span)
    origins, today = LineOrigins(branch, files, lines), Sources(branch.today, shows_private=True)
    runs: list[LineRun] = []
    start = span[0] if span else 1
    for (_, work), group in groupby(lines, lambda line: (line.commit, origins.work(line))):
        run: list[BlamedLine] = list(group)
        origin = origins.origin(run[0])
        runs.append(
            {
                "start": start,
                "end": start + len(run) - 1,
                "lines": [line.text for line in run],
                "commit": blamed_commit(files, run[0]),
                "work": [_work(today, origin, reference) for reference in work],
                "agents": origins.agents(run[0]),
                "approvers": _approvers(origin, work) if origin else [],
                "landed": origin.outcome if origin else None,
            }
        )
        start += len(run)
    rename_by_session(today, [work for each in runs for work in each["work"]])
    return {"file": path, "runs": runs}


def _work(today: Sources, origin: LineOrigin | None, reference: WorkReference) -> BlamedWork:
    kind, key, _ = reference
    work = today.work(kind, key)
    name = name_of(today, work) if work else f"{kind} {key}"
    title, remark = work.title if work else None, _remark(origin.evaluation, key) if origin else None
    return {"kind": kind, "key": key, "name": name, "title": title, "remark": remark}


def _remark(evaluation: Evaluation, key: Key) -> str | None:
    """Without this, a rejected ticket would show only the approver of the item that it was made from."""
    linked = evaluation.work.get(key)
    problem = evaluation.checks.approval_problem(linked) if linked else None
    is_routine = problem and problem.code == "unapproved" and evaluation.rules.policy.approval == "none"
    return problem.label if problem and not is_routine else None


def _approvers(origin: LineOrigin, references: list[WorkReference]) -> list[people.Approver]:
    judged = [found for kind, key, _ in references if (found := origin.as_judged(kind, key))]
    items = [work.from_item for work, _ in judged if isinstance(work, Ticket) and work.from_item]
    judged += filter(None, (origin.as_judged("item", key) for key in items))
    verdicts = {work.key: verdict for work, verdict in judged}
    return [*people.code_approvers(origin.evaluation), *people.work_approvers(verdicts.items())]
