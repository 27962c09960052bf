"""From a line of code to the work that it was written for, that work's approval, and related memories."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NotRequired, TypedDict

from gitobo.board import links, memories
from gitobo.board.models import Memory
from gitobo.board.search import ranking
from gitobo.board.ticket import Ticket
from gitobo.board.views import MemoryView, memory_view
from gitobo.errors import NotFound
from gitobo.git.code import SUBJECT_WIDTH, Blamed, Code, CodeCommit
from gitobo.ids import Key
from gitobo.links import linking, trailers
from gitobo.links import queries as link_queries
from gitobo.links.link import Link
from gitobo.replies import Reply
from gitobo.sessions.handles import item_handle, session_handle
from gitobo.sessions.models import Item, Session
from gitobo.store import Snapshot
from gitobo.text import one_line

# How each kind and key was found.
Traced = dict[tuple[str, Key], str]

_MEMORIES = 5


class WorkApproval(TypedDict):
    verdict: str
    note: str | None
    self_reviewed: NotRequired[bool]
    stale: bool
    by: str | None
    at: str | None
    channel: str


class ExplainedWork(TypedDict):
    """Only an item has `session_file`, and only a ticket `from_item`, which lacks `traced_by`."""

    kind: str
    key: Key
    title: str
    description: str
    id: int | str
    session_file: NotRequired[str | None]
    status: str
    outcome: str | None
    approval: WorkApproval | None
    from_item: NotRequired["ExplainedWork | None"]
    traced_by: NotRequired[str]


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
    memories: list[MemoryView]


def _named(view: Snapshot, commit: CodeCommit) -> Traced:
    named = trailers.parse(commit.message)
    found: Traced = {(each.kind, each.key): "trailer" for each in named if each.kind != "closes"}
    found |= {
        ("item", each.key): "trailer" for each in named if each.kind == "closes" and view.get(Item, each.key)
    }
    return {(link.kind, link.work): "link" for link in link_queries.of_commit(view, commit.id)} | found


def _current(found: Iterable[Link]) -> list[Link]:
    """Of several commits with the same change, the latest word on each piece of work."""
    latest = {link.work: link for link in sorted(found, key=lambda link: (not link.rewritten_to, link.at))}
    return list(latest.values())


def _squashed(view: Snapshot, code: Code, blamed: Blamed, files: dict[str, str]) -> list[Link]:
    """The links of the commits that a squash was made of, narrowed to the line where git still can."""

    def leaving(path: str) -> list[Link]:
        blob = files.get(path, "")
        found = link_queries.with_blob(view, blob) if blob.strip("0") else ()
        return [link for link in found if link.files.get(path) == blob]

    same_file = leaving(blamed.path)
    for link in same_file:
        # The file is the same there, so the line is too, and that history knows who wrote it.
        if code.get(link.commit) and (origin := code.blame(blamed.path, blamed.line, link.commit).commit):
            return link_queries.of_commit(view, origin)
    return same_file or [link for path in files for link in leaving(path)]


def _trace(view: Snapshot, code: Code, commit: CodeCommit, blamed: Blamed) -> Traced:
    traced = _named(view, commit)
    overruled = {link.work for link in link_queries.of_commit(view, commit.id) if link.unlinked}
    if not any(key not in overruled for _, key in traced):
        patch = code.patches([commit.id])[commit.id]
        how, found = "patch", list(link_queries.with_patch(view, patch.id))
        if not found:
            how, found = "files", _squashed(view, code, blamed, patch.files)
        traced = {(link.kind, link.work): how for link in _current(found) if not link.unlinked}
    return {(kind, key): how for (kind, key), how in traced.items() if key not in overruled}


def _item(view: Snapshot, item: Item) -> ExplainedWork:
    session, approval = view.get(Session, item.session), item.approval
    return {
        "kind": "item",
        "key": item.key,
        "title": item.title,
        "description": item.description,
        "id": item_handle(view, item),
        "session_file": session_handle(view, session) if session else None,
        "status": item.status,
        "outcome": item.resolution or item.skip_reason,
        "approval": {
            "verdict": approval.status,
            "note": approval.note,
            "stale": item.is_stale,
            "by": approval.by,
            "at": approval.at,
            "channel": approval.channel,
        }
        if approval
        else None,
    }


def _ticket(view: Snapshot, ticket: Ticket) -> ExplainedWork:
    submission, review = ticket.latest_submission, ticket.latest_review
    item = view.get(Item, Key(ticket.from_item)) if ticket.from_item else None
    return {
        "kind": "ticket",
        "key": ticket.key,
        "title": ticket.title,
        "description": ticket.description,
        "id": ticket.id,
        "status": ticket.shown_status,
        "outcome": submission.summary if submission else None,
        "approval": {
            "verdict": review.verdict,
            "note": review.notes or None,
            "self_reviewed": review.self_reviewed,
            "stale": review.verdict == "approved" and review.digest != ticket.digest(submission),
            "by": review.by,
            "at": review.at,
            "channel": review.channel,
        }
        if review
        else None,
        "from_item": _item(view, item) if item else None,
    }


def _work(view: Snapshot, work: linking.Work) -> ExplainedWork:
    return _item(view, work) if isinstance(work, Item) else _ticket(view, work)


def _related(view: Snapshot, works: Iterable[linking.Work], paths: Iterable[str]) -> Iterator[Memory]:
    """Those that name the work, then those on the file, then those that share a ticket's tags or words."""
    works = list(works)
    tickets = [work for work in works if isinstance(work, Ticket)]
    return chain(
        *(memories.with_term(view, f"ticket {ticket.id}", None) for ticket in tickets),
        *(ranking.search(view, work.key, _MEMORIES, None) for work in works),
        *(memories.with_term(view, f"file {path}", None) for path in paths),
        *(links.related(view, ticket, None, _MEMORIES) for ticket in tickets),
    )


def explain(view: Snapshot, code: Code, path: str, line: int) -> Explanation:
    blamed = code.blame(path, line)
    commit = code.get(blamed.commit) if blamed.commit else None
    if blamed.commit and commit is None:
        raise NotFound(f"The commit {blamed.commit[:10]} cannot be read.", "Run `git fsck`.")
    traced = _trace(view, code, commit, blamed) if commit else {}
    records = {name: linking.get_work(view, *name) for name in traced}
    works = {name: work for name, work in records.items() if work}
    seen: dict[str, Memory] = {}
    related = _related(view, works.values(), dict.fromkeys([path, blamed.path]))
    fresh = (
        seen.setdefault(each.key, each) for each in related if each.key not in seen and not each.retracted_by
    )
    return {
        "file": path,
        "line": line,
        "text": blamed.text,
        "commit": {
            "id": commit.id,
            "subject": one_line(commit.subject, SUBJECT_WIDTH),
            "author": commit.author,
            "at": commit.at,
        }
        if commit
        else None,
        "work": [{**_work(view, work), "traced_by": traced[name]} for name, work in works.items()],
        "missing": [{"kind": kind, "key": key} for kind, key in traced if (kind, key) not in works],
        "memories": [memory_view(memory) for memory in islice(fresh, _MEMORIES)],
    }
