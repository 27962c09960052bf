"""`why`: the work that a line was written for, its approval when the line landed, and related memories."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NotRequired, TypedDict

from gitobo.audit import people
from gitobo.audit.document import LandingOutcome
from gitobo.audit.lines import LineOrigin, LineOrigins
from gitobo.audit.past.branch import Branch
from gitobo.board import links, memories
from gitobo.board.models import Memory
from gitobo.board.search import ranking
from gitobo.board.ticket import Ticket
from gitobo.board.views import MemoryView, memory_view
from gitobo.code.anchor import LocationView
from gitobo.code.locations import locations_of
from gitobo.code.paths import Target
from gitobo.gate.sources import Sources
from gitobo.gate.verdicts import ApprovalVerifier, Verdict, digest_of, stored_verdict
from gitobo.git.code import SUBJECT_WIDTH, BlamedLine, CommitReader
from gitobo.ids import Key
from gitobo.links import linking
from gitobo.links.linking import Work
from gitobo.replies import Reply
from gitobo.sessions.handles import item_handle, session_handle
from gitobo.sessions.models import Item, Session
from gitobo.store import Snapshot
from gitobo.text import one_line

_MEMORIES = 5


class WorkApproval(TypedDict):
    """The approval of a piece of work.

    `by` and `channel` are what the record claims. `signer` and `counts_as` are what was verified.
    """

    verdict: str
    note: str | None
    self_reviewed: NotRequired[bool]
    stale: bool
    by: str | None
    at: str | None
    channel: str
    signer: str | None
    counts_as: str
    doubt: str | None


class ExplainedWork(TypedDict):
    """An item or a ticket that a line was written for.

    Only an item has `session_file`, and only a ticket `from_item`, which lacks `traced_by`.

    `approval` is as it stood when the line landed. `approval_now` is there only if it has changed since.
    """

    kind: str
    key: Key
    title: str
    description: str
    id: int | str
    session_file: NotRequired[str | None]
    status: str
    outcome: str | None
    approval: WorkApproval | None
    approval_now: NotRequired[WorkApproval | None]
    from_item: NotRequired["ExplainedWork | None"]
    traced_by: NotRequired[str]
    # Where the code that it names is now.
    locations: NotRequired[list[LocationView]]


class BlamedCommit(TypedDict):
    id: str
    subject: str
    author: str
    at: str


class MissingWork(TypedDict):
    kind: str
    key: str


class Explanation(Reply):
    file: str
    line: int
    text: str
    commit: BlamedCommit | None
    work: list[ExplainedWork]
    missing: list[MissingWork]
    agents: list[people.CommitAgent]
    signoffs: list[people.Approver]
    landed: LandingOutcome | None
    memories: list[MemoryView]


def _approval(work: Work, verdict: Verdict) -> WorkApproval | None:
    by: str | None
    if isinstance(work, Item) and (given := work.approval):
        word, note, by, at, channel = str(given.status), given.note, given.by, given.at, given.channel
    elif isinstance(work, Ticket) and (review := work.latest_review):
        word, note, by, at, channel = review.verdict, review.notes, review.by, review.at, review.channel
    else:
        return None
    approval: WorkApproval = {
        "verdict": word,
        "note": note or None,
        "stale": verdict.status == "stale",
        "by": by,
        "at": at,
        "channel": channel,
        "signer": verdict.signer,
        "counts_as": verdict.counts_as,
        "doubt": "it had been denied or withdrawn" if verdict.status == "void" else verdict.doubt,
    }
    if isinstance(work, Ticket) and work.latest_review:
        approval["self_reviewed"] = work.is_self_review(work.latest_review)
    return approval


def _work(branch: Branch, origin: LineOrigin, work: Work) -> ExplainedWork:
    view, kind = branch.today, linking.kind_of(work)
    then = origin.as_judged(kind, work.key)
    if isinstance(work, Item):
        handle, status = item_handle(view, work), str(work.status)
        outcome = work.resolution or work.skip_reason
    else:
        handle, status = work.id, work.shown_status
        outcome = work.latest_submission.summary if work.latest_submission else None
    explained: ExplainedWork = {
        "kind": kind,
        "key": work.key,
        "title": work.title,
        "description": work.description,
        "id": handle,
        "status": status,
        "outcome": outcome,
        "approval": _approval(*then) if then else None,
    }
    if isinstance(work, Item):
        session = view.get(Session, work.session)
        explained["session_file"] = session_handle(view, session) if session else None
    else:
        item = view.get(Item, work.from_item)
        explained["from_item"] = _work(branch, origin, item) if item else None
    if locations := locations_of(view, work):
        explained["locations"] = [each.view() for each in locations]
    was = (stored_verdict(then[0]), digest_of(then[0])) if then else None
    if was != (stored_verdict(work), digest_of(work)):
        verifier = ApprovalVerifier(branch.code, Sources(view), branch.rules_at(branch.tip.commit).signers)
        if (today := _approval(work, verifier.verdict(work))) != explained["approval"]:
            explained["approval_now"] = today
    return explained


def _related(view: Snapshot, works: Iterable[Work], places: Sequence[Target]) -> Iterator[Memory]:
    """Those that name the work, then those on the file, then those that share a ticket's tags or words."""
    works = list(works)
    tickets = [work for work in works if isinstance(work, Ticket)]
    return chain(
        *(memories.with_term(view, f"ticket {ticket.id}", None) for ticket in tickets),
        *(ranking.search(view, work.key, _MEMORIES, None) for work in works),
        links.at_code(view, Memory, places),
        *(links.related(view, ticket, None, _MEMORIES) for ticket in tickets),
    )


def blamed_commit(files: CommitReader, line: BlamedLine) -> BlamedCommit | None:
    if (commit := files.get(line.commit) if line.commit else None) is None:
        return None
    subject = one_line(commit.subject, SUBJECT_WIDTH)
    return {"id": commit.id, "subject": subject, "author": commit.author, "at": commit.at}


def explain(branch: Branch, files: CommitReader, path: str, number: int) -> Explanation:
    view, [line] = branch.today, files.blame(path, (number, number))
    origins = LineOrigins(branch, files, [line])
    origin, references = origins.origin(line), origins.work(line)
    works = {each: work for each in references if (work := Sources(view).work(each.kind, each.key))}
    seen: dict[str, Memory] = {}
    related = _related(view, works.values(), [Target(path, number), Target(line.path)])
    fresh = (
        seen.setdefault(each.key, each) for each in related if each.key not in seen and not each.retracted_by
    )
    return {
        "file": path,
        "line": number,
        "text": line.text,
        "commit": blamed_commit(files, line),
        "work": [
            {**_work(branch, origin, work), "traced_by": "files" if each.how == "squash" else each.how}
            for each, work in works.items()
            if origin
        ],
        "missing": [{"kind": each.kind, "key": each.key} for each in references if each not in works],
        "agents": origins.agents(line),
        "signoffs": people.code_approvers(origin.evaluation) if origin else [],
        "landed": origin.outcome if origin else None,
        "memories": [memory_view(view, memory) for memory in islice(fresh, _MEMORIES)],
    }
